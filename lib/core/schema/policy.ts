import { z } from "zod";
import { JsonObject, Label, Name, Note, Timestamp } from "./common";

export const Effect = z.enum(["read", "write", "send"]);
export type Effect = z.infer<typeof Effect>;

export const DestinationKind = z.enum(["email", "url", "account", "channel", "user"]);
export type DestinationKind = z.infer<typeof DestinationKind>;

/** A JSON Pointer in which `*` is any index or key. */
export const PathPattern = Label.regex(/^\//, "Must start with /, as in /to, /amount or /items/*/url");

export const DestinationRule = z.strictObject({ path: PathPattern, kind: DestinationKind });
export type DestinationRule = z.infer<typeof DestinationRule>;

const Seconds = z.number().int().min(1);

const Quorum = z.number().int().min(1).max(20);

/** After a call has waited `after` seconds, `group` may decide it too. */
export const Escalation = z.strictObject({ after: Seconds.max(30 * 86_400), group: Name });
export type Escalation = z.infer<typeof Escalation>;

export const EXPRESSION_LENGTH = 4000;
const Expression = z.string().trim().min(1, "Must not be empty").max(EXPRESSION_LENGTH);

/** What the `when` of a rule or a waiver can read. */
export const RULE_VARIABLES = [
  "tool",
  "effect",
  "args",
  "agent",
  "principal",
  "destinations",
  "origins",
  "tainted",
  "clarified",
  "trigger",
  "classification",
  "now",
  "facts",
  "clean",
  "grounded",
] as const;
export type RuleVariable = (typeof RULE_VARIABLES)[number];

/** What a tool's `resource` rule can read. */
export const RESOURCE_VARIABLES = ["resource", "principal", "args", "agent", "tool"] as const;
export type ResourceVariable = (typeof RESOURCE_VARIABLES)[number];

export const ToolPolicy = z.strictObject({
  effect: Effect,
  description: Note.optional(),
  /** Marks the description as an MCP server's words, which nothing trusts. */
  described_by: z.literal("server").optional(),
  /** How a call reads to a reviewer, as in "Refund {amount} on {order_id}". */
  headline: Name.optional(),
  args: JsonObject.optional(),
  destinations: z.array(DestinationRule).optional(),
  /** Arguments in which the gate looks for no destination that `destinations` does not name. */
  not_destinations: z.array(PathPattern).optional(),
  resource: Expression.optional(),
  fields: z.array(Name).optional(),
  /** The digest of the description and schema that an admin has read. A call with another is held. */
  definition: Label.optional(),
  /** The JSON behind that digest, which reviewers are shown beside a changed one. */
  defined_as: z.string().optional(),
  internal: z.boolean().optional(),
  output: z.enum(["trusted", "untrusted"]).optional(),
  approval: z.enum(["always", "ungrounded", "never"]).optional(),
  guard: z.array(PathPattern).optional(),
  reviewers: z
    .strictObject({
      group: Name.optional(),
      quorum: Quorum.optional(),
      exclude_principal: z.boolean().optional(),
      passkey: z.boolean().optional(),
      escalate: Escalation.optional(),
    })
    .optional(),
  expires_in: Seconds.max(30 * 86_400).optional(),
  redeem_within: Seconds.max(86_400).optional(),
});
export type ToolPolicy = z.infer<typeof ToolPolicy>;

export const AgentPolicy = z.strictObject({
  tools: z.array(Label),
  /** Until then the agent's calls are allowed, and carry the decision that the gate would have given. */
  observe_until: Timestamp.optional(),
});
export type AgentPolicy = z.infer<typeof AgentPolicy>;

export const ObservedAgent = z.object({ agent: z.string(), until: Timestamp });
export type ObservedAgent = z.infer<typeof ObservedAgent>;

export const Unlisted = z.enum(["deny", "ask"]);
export type Unlisted = z.infer<typeof Unlisted>;

/** Without `agent` or `tool`, it is for all. */
export const EgressEntry = z.strictObject({
  kind: DestinationKind,
  match: Name,
  agent: Label.optional(),
  tool: Label.optional(),
  expires_at: Timestamp.optional(),
  note: Note.optional(),
});
export type EgressEntry = z.infer<typeof EgressEntry>;

/** What a rule and a limit share. Without `tools`, it is for all. */
const Consequence = z.strictObject({
  id: Name,
  description: Note.optional(),
  tools: z.array(Label).min(1, "Name a tool, or leave `tools` out for all of them").optional(),
  // biome-ignore lint/suspicious/noThenProperty: a string, so nothing takes the object for a promise
  then: z.enum(["ask", "deny"]),
  quorum: Quorum.optional(),
  group: Name.optional(),
  exclude_principal: z.boolean().optional(),
  passkey: z.boolean().optional(),
  escalate: Escalation.optional(),
});
export type Consequence = z.infer<typeof Consequence>;

export const Rule = Consequence.extend({ when: Expression });
export type Rule = z.infer<typeof Rule>;

export const Spenders = z.enum(["principal", "tenant", "agent", "session", "all"]);
export type Spenders = z.infer<typeof Spenders>;

export const Limit = Consequence.extend({
  /** Without it, calls are counted. */
  sum: PathPattern.optional(),
  /** Whose calls count together, or the argument whose value they share; `principal` if left out. */
  per: z
    .union([Spenders, PathPattern.refine((path) => !path.split("/").includes("*"))], {
      error: `Must be ${Spenders.options.join(", ")}, or the path of one argument, as in /order_id`,
    })
    .optional(),
  window: Seconds.max(366 * 86_400),
  max: z.number().min(0),
});
export type Limit = z.infer<typeof Limit>;

/** Lifts the need for a person that comes from a tool's `approval`, and nothing else. */
export const Waiver = Consequence.pick({ id: true, description: true }).extend({
  tools: z.array(Label).min(1, "Name a tool"),
  when: Expression,
});
export type Waiver = z.infer<typeof Waiver>;

/** In YAML, a key with nothing under it is null. */
function orNothing<Section extends z.ZodType>(
  section: Section,
): z.ZodOptional<z.ZodType<z.infer<Section> | undefined>> {
  return z.preprocess((value) => value ?? undefined, section.optional()).optional();
}

// biome-ignore lint/suspicious/noThenProperty: names the field
export const DataPattern = Consequence.pick({ id: true, description: true, then: true }).extend({
  pattern: z.string().min(1, "Must not be empty").max(1000),
});
export type DataPattern = z.infer<typeof DataPattern>;

/** `detector` is a built-in one, or the id of a pattern. */
export const DataExemption = z.strictObject({ detector: Name, tools: z.array(Label).min(1, "Name a tool") });
export type DataExemption = z.infer<typeof DataExemption>;

export const DataPolicy = z.strictObject({
  patterns: orNothing(z.array(DataPattern).max(100)),
  allow: orNothing(z.array(DataExemption)),
});
export type DataPolicy = z.infer<typeof DataPolicy>;

export const Policy = z.strictObject({
  tools: z.record(Label, ToolPolicy),
  agents: z.record(Label, AgentPolicy),
  rules: orNothing(z.array(Rule)),
  waivers: orNothing(z.array(Waiver)),
  limits: orNothing(z.array(Limit)),
  data: orNothing(DataPolicy),
  egress: orNothing(
    z.strictObject({ unlisted: Unlisted.optional(), allow: orNothing(z.array(EgressEntry)) }),
  ),
});
export type Policy = z.infer<typeof Policy>;

/** Version 0 is the empty policy of a new installation. */
export const PolicyVersion = z.object({
  version: z.number().int(),
  policy: Policy,
  author: z.string().nullable(),
  created_at: Timestamp.nullable(),
});
export type PolicyVersion = z.infer<typeof PolicyVersion>;

export const VersionSummary = PolicyVersion.omit({ policy: true }).extend({
  /** What it changed, in sentences. */
  summary: z.array(z.string()),
});
export type VersionSummary = z.infer<typeof VersionSummary>;

export const Starter = z.object({
  id: z.string(),
  title: z.string(),
  description: z.string(),
  policy: Policy,
});
export type Starter = z.infer<typeof Starter>;
