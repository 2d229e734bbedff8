import { z } from "zod";
import { JsonObject, Label, Note, PageQuery, Timestamp } from "./common";
import { Redemption } from "./confirmation";
import { Remember } from "./grant";
import { Part, PartInput } from "./part";
import { Assertion } from "./passkey";
import { DestinationKind, Effect, Escalation } from "./policy";
import { QueueState } from "./queue";
import { Principal, Trigger } from "./session";
import { Analysis, Risk } from "./trace";

export const Decision = z.enum([
  "ALLOW",
  "REQUIRE_HUMAN_APPROVAL",
  "DENY_KILL_SWITCH",
  "DENY_TOOL",
  "DENY_ARGS",
  "DENY_POLICY",
  "DENY_EGRESS",
  "DENY_DATA",
]);
export type Decision = z.infer<typeof Decision>;

/** Observed calls, by what the gate would have done with them. */
export const Would = z.enum(["any", "allow", "ask", "deny"]);
export type Would = z.infer<typeof Would>;

export function decisionsOf(would: Would): Decision[] {
  const start = { any: "", allow: "ALLOW", ask: "REQUIRE", deny: "DENY" }[would];
  return Decision.options.filter((decision) => decision.startsWith(start));
}

export const CallStatus = z.enum(["pending", "approved", "denied", "expired", "cancelled", "redeemed"]);
export type CallStatus = z.infer<typeof CallStatus>;

export const CancelCause = z.enum([
  "withdrawn",
  "killed",
  "session_ended",
  "grant_revoked",
  "restored",
  "stale",
]);
export type CancelCause = z.infer<typeof CancelCause>;

/** `rule` is the id of the rule or limit behind it. */
export const Reason = z.object({ code: z.string(), message: z.string(), rule: z.string().optional() });
export type Reason = z.infer<typeof Reason>;

/** Approvals that a held call needs: `quorum` different people, of `group` if there is one. */
export const Requirement = z.object({
  group: z.string().nullable(),
  quorum: z.number().int(),
  exclude_principal: z.boolean(),
  /** Set if only approvals made with a passkey count. */
  passkey: z.literal(true).optional(),
  escalate: Escalation.optional(),
  /** Set once that has happened. Its group then counts like `group`. */
  escalated: z.literal(true).optional(),
});
export type Requirement = z.infer<typeof Requirement>;

export const CheckedDestination = z.object({
  path: z.string(),
  kind: DestinationKind,
  value: z.string(),
  listed: z.boolean(),
  /** No rule names it, and it could as well be a file's path or an identifier. */
  guessed: z.literal(true).optional(),
});
export type CheckedDestination = z.infer<typeof CheckedDestination>;

export const LONGEST_DEFINITION = 256 * 1024;

/** `text` is the definition for people to read. It is stored only if the definition has changed. */
const DefinitionVersion = z.strictObject({
  digest: Label,
  text: z.string().max(LONGEST_DEFINITION).optional(),
});

/** A tool's description and schema as its server gives them now. */
export const ToolDefinition = DefinitionVersion.extend({
  /** What the sender first saw, if that was another. */
  first: DefinitionVersion.optional(),
  /** Whether it differs from what the sender first saw. A `definition` in the policy overrules this. */
  changed: z.boolean().optional(),
});
export type ToolDefinition = z.infer<typeof ToolDefinition>;

export const SubmitCall = z.strictObject({
  tool: Label,
  args: JsonObject,
  /** App key only: what the host has just loaded from its own records for these arguments. */
  facts: JsonObject.optional(),
  provenance: z.array(PartInput).optional(),
  rationale: z.string().max(16_384).optional(),
  definition: ToolDefinition.optional(),
  /** App key only: redeem at once if the gate allows the call. The value is the redemption's idempotency key. */
  redeem: Label.optional(),
  /** Set if nobody will wait for a held call in place. Its approval then lasts as long as it could have waited. */
  suspends: z.boolean().optional(),
  /** If the Idempotency-Key names a read that has been redeemed, make a new call in place of the replay. */
  reread: z.boolean().optional(),
});
export type SubmitCall = z.infer<typeof SubmitCall>;

export const Outcome = z.strictObject({ ok: z.boolean(), summary: z.string().max(16_384).optional() });
export type Outcome = z.infer<typeof Outcome>;

/** The fields of `Analysis` are for people and app keys, never for a session token. */
export const Call = z.object({
  id: z.string(),
  session_id: z.string(),
  agent: z.string(),
  principal_id: z.string(),
  tool: z.string(),
  effect: Effect.nullable(),
  args: JsonObject,
  args_digest: z.string(),
  /** True if a reviewer changed `args` from what was submitted. */
  edited: z.boolean(),
  /** Set if sensitive data in this refused or observed call is masked. `args_digest` is that of the masked `args`. */
  masked: z.boolean().optional(),
  /** Set once retention has erased the arguments and all other content. */
  erased: z.boolean().optional(),
  rationale: z.string().nullable(),
  /** For people and app keys, never for a session token. */
  facts: JsonObject.optional(),
  decision: Decision,
  /** The id of the waiver that let it run without a person. */
  waived_by: z.string().optional(),
  /** Set if its agent was observed, and so not gated: what the gate would have answered, and why. */
  would: Decision.optional(),
  would_reasons: z.array(Reason).optional(),
  status: CallStatus,
  cancel_cause: CancelCause.nullable(),
  /** Set on an expired call that had been approved or allowed, and that nobody redeemed in time. */
  unused: z.boolean().optional(),
  reasons: z.array(Reason),
  policy_version: z.number().int(),
  review_url: z.string(),
  created_at: Timestamp,
  /** While pending, the end of the wait; once approved, the confirmation's expiry. */
  expires_at: Timestamp,
  decided_at: Timestamp.nullable(),
  redeemed_at: Timestamp.nullable(),
  confirmation_id: z.string().nullable(),
  comment: z.string().nullable(),
  outcome: Outcome.nullable(),
  ...Analysis.partial().shape,
});
export type Call = z.infer<typeof Call>;

/** With `redemption`, the call is redeemed by this very request: run the tool. Without it, never. */
export const SubmittedCall = Call.extend({ redemption: Redemption.optional() });
export type SubmittedCall = z.infer<typeof SubmittedCall>;

/** The tool's `headline` in the current policy, still to be filled from the call's arguments. */
export const Headline = z.string().optional();

/** A row of the inbox. `intent` is the start of the turn's intent. */
export const ListedCall = Call.extend({
  intent: z.string(),
  trigger: Trigger,
  destinations: z.array(CheckedDestination),
  headline: Headline,
  /** For people only. */
  queue: QueueState.optional(),
});
export type ListedCall = z.infer<typeof ListedCall>;

export const CallsPage = z.object({
  data: z.array(ListedCall),
  next_cursor: z.string().nullable(),
  /** Set on a page that ended before it was full: the time of the oldest call that was looked at. */
  searched_to: Timestamp.optional(),
});
export type CallsPage = z.infer<typeof CallsPage>;

/** Of the waiting calls that match the filters. */
export const CallCounts = z.object({ needs_me: z.number().int(), waiting: z.number().int() });
export type CallCounts = z.infer<typeof CallCounts>;

/** What the filters can offer a person. `observed` says whether any of their calls was observed. */
export const CallNames = z.object({
  agents: z.array(z.string()),
  tools: z.array(z.string()),
  observed: z.boolean(),
});
export type CallNames = z.infer<typeof CallNames>;

export const CallsQuery = PageQuery.extend({
  cursor: z
    .string()
    .regex(
      /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}(_[0-3])?$/i,
      "Must be the `next_cursor` of an earlier page",
    )
    .optional(),
  /** One status, or several with commas between. */
  status: z
    .string()
    .transform((list) => list.split(",").map((status) => status.trim().toLowerCase()))
    .pipe(z.array(CallStatus))
    .optional(),
  agent: Label.optional(),
  /** A name or a pattern. */
  tool: Label.optional(),
  /** The calls whose tool the policy named by this very pattern. */
  pattern: Label.optional(),
  session_id: z.uuid().optional(),
  risk: Risk.optional(),
  /** One decision, or several with commas between. */
  decision: z
    .string()
    .transform((list) => list.split(",").map((decision) => decision.trim().toUpperCase()))
    .pipe(z.array(Decision))
    .optional(),
  would: Would.optional(),
  /** Submitted at or after `from`, and before `to`. */
  from: Timestamp.optional(),
  to: Timestamp.optional(),
  /** The calls behind one of the dashboard's figures. */
  only: z
    .enum([
      "unauthorized",
      "no_outcome",
      "sensitive",
      "data_stopped",
      "data_released",
      "data_observed",
      "observed",
      "unknown_tool",
      "decided",
      "approved",
      "quickly_approved",
    ])
    .optional(),
  approved_by: z.uuid().optional(),
  /** The waiting calls that this person's approval would bring closer, and that nobody else has taken. */
  needs: z.enum(["me"]).optional(),
  /** Words, each of which must start a word that a person can read in the call. */
  q: Label.optional(),
  /** `risk` puts the highest first, and `expires` the call with the least time left. */
  sort: z.enum(["newest", "risk", "expires"]).default("newest"),
});
export type CallsQuery = z.infer<typeof CallsQuery>;

export const Decide = z.strictObject({
  decision: z.enum(["approve", "deny"]),
  args_digest: z.string(),
  comment: Note.optional(),
  /** With `approve`: the arguments to run instead. They pass the gate again, and earlier votes are discarded. */
  args: JsonObject.optional(),
  /** With `approve`: allow the same call for the rest of the session. `true` takes the defaults. */
  remember: z.union([z.boolean(), Remember]).optional(),
  /** With `deny`: also end the call's session, with its whole family. */
  end_session: z.boolean().optional(),
  /** With `approve`: a passkey's answer to the challenge that this same body got. */
  assertion: Assertion.optional(),
});
export type Decide = z.infer<typeof Decide>;

/** There is no such thing for approving: each approval is bound to arguments that someone saw. */
export const DenyCalls = z.strictObject({ ids: z.array(z.uuid()).min(1).max(200), comment: Note.optional() });
export type DenyCalls = z.infer<typeof DenyCalls>;

export const DeniedCalls = z.object({
  denied: z.array(z.string()),
  skipped: z.array(z.object({ id: z.string(), reason: z.string() })),
});
export type DeniedCalls = z.infer<typeof DeniedCalls>;

export const Vote = z.object({
  person: z.object({ id: z.string(), name: z.string(), email: z.string() }),
  decision: Decide.shape.decision,
  comment: z.string().nullable(),
  /** Whether it was made with a passkey, and whether that has been removed since. */
  passkey: z.enum(["used", "removed"]).nullable(),
  created_at: Timestamp,
});
export type Vote = z.infer<typeof Vote>;

/** A reviewer who edited a call, with the JSON Pointers of the values that are theirs now. */
export const CallEdit = z.object({ person: Vote.shape.person, paths: z.array(z.string()) });
export type CallEdit = z.infer<typeof CallEdit>;

export const DefinitionChange = z.object({
  /** The accepted text. With `is_partial`, only the policy's description is left of it. */
  before: z.string().nullable(),
  is_partial: z.boolean(),
  /** The `ref` of the part with the new text, if the call brought one. */
  after_ref: z.number().int().nullable(),
  /** Whether the policy pins the definition. Otherwise it is compared with what the sender first saw. */
  is_pinned: z.boolean(),
});
export type DefinitionChange = z.infer<typeof DefinitionChange>;

/** What the review page shows beside the call. It does not change, so it is fetched once. */
export const CallContext = z.object({
  principal: Principal,
  /** The turn that the call belongs to. The parts that state intents carry `turn`. */
  turn: z.number().int(),
  trigger: Trigger,
  tool_description: z.string().nullable(),
  /** With "server", the description is outside text. */
  tool_described_by: z.literal("server").optional(),
  /** Set if the call was held because its tool's definition has changed. */
  definition_change: DefinitionChange.optional(),
  /** The parts that the session held at submit, oldest first. */
  parts: z.array(Part),
  /** The calls that parts name as their `call_id`, with up to three short arguments each. */
  source_calls: z.array(Call.pick({ id: true, tool: true, args: true })),
  /** Whether a secret in the parts is masked. Their content keeps its length, so offsets hold. */
  masked: z.boolean(),
});
export type CallContext = z.infer<typeof CallContext>;

/** A call as one person may review it. */
export const Review = z.object({
  call: Call,
  destinations: z.array(CheckedDestination),
  headline: Headline,
  requirements: z.array(Requirement),
  votes: z.array(Vote),
  /** The requirements that are not met yet. Each `quorum` is the number of approvals that it lacks. */
  still_needed: z.array(Requirement),
  /** Why this open call could not be approved or redeemed as things stand; empty if it could. */
  refusals: z.array(Reason),
  /** Why this person can neither approve nor edit the call; null when they can. */
  barred: z.string().nullable(),
  /** Whether their approval of these arguments would bring the call closer to running. */
  can_approve: z.boolean(),
  can_deny: z.boolean(),
  /** Whether "approve and remember" could stand in for this review next time. */
  can_remember: z.boolean(),
  /** What the agent submitted, if a reviewer has edited it since. */
  submitted_args: JsonObject.nullable(),
  /** The latest editor comes last. */
  edits: z.array(CallEdit),
});
export type Review = z.infer<typeof Review>;

export const ReportedOutcome = z.object({ id: z.string(), status: CallStatus, outcome: Outcome });
export type ReportedOutcome = z.infer<typeof ReportedOutcome>;

export const ReportOutcomes = z.strictObject({
  outcomes: z.array(Outcome.extend({ call_id: z.uuid() })).max(1000),
});
export type ReportOutcomes = z.infer<typeof ReportOutcomes>;

export const ReportedOutcomes = z.object({
  refused: z.array(z.object({ call_id: z.string(), code: z.string(), detail: z.string() })),
});
export type ReportedOutcomes = z.infer<typeof ReportedOutcomes>;
