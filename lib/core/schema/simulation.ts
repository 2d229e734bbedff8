import { z } from "zod";
import { CheckedDestination, Decision, Reason, Requirement } from "./call";
import { JsonObject, Label, Timestamp } from "./common";
import { PartInput } from "./part";
import { Policy } from "./policy";
import { Principal, Trigger } from "./session";
import { TraceRow } from "./trace";

export const GateStage = z.enum([
  "kill_switch",
  "tool",
  "args",
  "rules",
  "limits",
  "egress",
  "data",
  "approval",
]);
export type GateStage = z.infer<typeof GateStage>;

export const GateStep = z.object({
  stage: GateStage,
  result: z.enum(["pass", "ask", "deny", "skipped"]),
  /** `detail` is the evaluator's own message for a rule that errored. */
  reasons: z.array(Reason.extend({ detail: z.string().optional() })),
});
export type GateStep = z.infer<typeof GateStep>;

export const ImaginedCall = z.strictObject({
  agent: Label,
  tool: Label,
  args: JsonObject,
  facts: JsonObject.optional(),
  /** Left out, the session is clean unless `provenance` or `trigger` rule that out. */
  clean: z.boolean().optional(),
  principal: Principal.default({ id: "playground" }),
  intent: z.string().default(""),
  trigger: Trigger.default("user"),
  provenance: z.array(PartInput).default([]),
});
export type ImaginedCall = z.infer<typeof ImaginedCall>;

/** One of `call` and `call_id`. Without `policy`, the one in force. */
export const Explain = z.strictObject({
  policy: Policy.optional(),
  call: ImaginedCall.optional(),
  call_id: z.uuid().optional(),
});
export type Explain = z.infer<typeof Explain>;

export const TriedWaiver = z.object({
  id: z.string(),
  result: z.enum(["applies", "does_not_apply", "error", "overruled", "not_needed"]),
  /** For `error`: the evaluator's own message. */
  detail: z.string().optional(),
  /** For `does_not_apply`: the clauses that do not hold, in words, if the condition is a list of clauses. */
  unmet: z.array(z.string()).optional(),
  /** For `overruled`: what holds or refuses the call although the condition holds. */
  by: z.array(Reason).optional(),
});
export type TriedWaiver = z.infer<typeof TriedWaiver>;

export const Explanation = z.object({
  decision: Decision,
  waived_by: z.string().optional(),
  /** Set if the agent is observed. The call then runs, and `decision` is what the gate would have given. */
  observed_until: Timestamp.optional(),
  facts: JsonObject.optional(),
  clean: z.boolean(),
  /** Each of the tool's waivers. */
  waivers: z.array(TriedWaiver),
  reasons: z.array(Reason),
  steps: z.array(GateStep),
  destinations: z.array(CheckedDestination),
  requirements: z.array(Requirement),
  /** Set if too few people could meet the requirements, and says why. */
  shortages: z.array(z.string()).optional(),
  trace: z.array(TraceRow),
});
export type Explanation = z.infer<typeof Explanation>;

export const Answer = Explanation.pick({
  decision: true,
  waived_by: true,
  reasons: true,
  requirements: true,
}).extend({
  /** Set if the call would run whatever `decision` is, because its agent is observed. */
  observed: z.boolean().optional(),
});
export type Answer = z.infer<typeof Answer>;

/** Tools that a draft newly gives to an agent, and how many of its running sessions will not get them. */
export const Unreached = z.object({
  agent: z.string(),
  tools: z.array(z.string()),
  sessions: z.number().int(),
});
export type Unreached = z.infer<typeof Unreached>;

/** The recent calls that a draft would answer differently from the policy in force. */
export const Preview = z.object({
  replayed: z.number().int(),
  changes: z.array(
    z.object({
      call_id: z.string(),
      agent: z.string(),
      tool: z.string(),
      created_at: Timestamp,
      denied_by_person: z.boolean(),
      before: Answer,
      after: Answer,
      /** Set if the call's own session lacks the tool, so that `after` is the answer in a session opened later. */
      new_sessions_only: z.boolean().optional(),
    }),
  ),
  unreached: z.array(Unreached).optional(),
});
export type Preview = z.infer<typeof Preview>;

/** A place that a condition can read. `type` is that of its value, or of a list's items, if it is always the same. */
export const KnownField = z.object({
  source: z.enum(["args", "facts"]),
  keys: z.array(z.string()),
  type: z.enum(["text", "number", "boolean"]).optional(),
});
export type KnownField = z.infer<typeof KnownField>;

/** `path` is a JSON Pointer into the policy, and `offset` a place in the CEL expression there. */
export const PolicyRemark = z.object({
  path: z.string(),
  message: z.string(),
  offset: z.number().int().optional(),
});
export type PolicyRemark = z.infer<typeof PolicyRemark>;

/** A policy with problems cannot be saved; one with warnings can. */
export const PolicyCheck = z.object({ problems: z.array(PolicyRemark), warnings: z.array(PolicyRemark) });
export type PolicyCheck = z.infer<typeof PolicyCheck>;

export const SuggestedTool = z.object({
  name: z.string(),
  agents: z.array(z.string()),
  attempts: z.number().int(),
  last_attempt_at: Timestamp,
  /** Drafted from the attempts, which the agent wrote: an admin must read it. */
  draft: Policy.shape.tools.valueType,
});
export type SuggestedTool = z.infer<typeof SuggestedTool>;
