import { z } from "zod";
import { Timestamp } from "./common";

export const Colleague = z.object({ id: z.string(), name: z.string(), email: z.string() });
export type Colleague = z.infer<typeof Colleague>;

/** Where a call stands among its reviewers, as one of them sees it. */
export const QueueState = z.object({
  /** While it waits: the approvals that count so far, and how many it can take in all. */
  approvals: z.object({ given: z.number().int(), needed: z.number().int() }).nullable(),
  approved_by: z.array(Colleague),
  denied_by: Colleague.nullable(),
  /** Who gave the remembered approval that allowed it. */
  remembered_by: Colleague.nullable(),
  takers: z.array(z.object({ person: Colleague, passed_by: Colleague.nullable(), until: Timestamp })),
  /** The other people who have it open. */
  viewers: z.array(Colleague),
  /** Set if it waits and its agent has not asked for the decision lately: about when it last did. */
  agent_left_at: Timestamp.nullable(),
  /** True if it waits, and the policy has come to refuse it. It can still be edited or denied. */
  refused: z.boolean(),
  needs_me: z.boolean(),
  can_pass: z.boolean(),
  can_take_back: z.boolean(),
});
export type QueueState = z.infer<typeof QueueState>;

export const PassCall = z.strictObject({ to: z.uuid("Must be a person's id") });
export type PassCall = z.infer<typeof PassCall>;
