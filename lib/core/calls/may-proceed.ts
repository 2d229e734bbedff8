import { escalationsMade, withEscalations } from "@/lib/core/gate/escalation";
import { type Approver, distinctRequirements, stillNeeded } from "@/lib/core/gate/requirements";
import type { Verdict } from "@/lib/core/gate/types";
import type { Requirement } from "@/lib/core/schema/call";
import type { Principal } from "@/lib/core/schema/session";
import { firstStatus } from "./life-cycle";

export interface Approvals {
  /** What was asked of a waiting call so far. A newer verdict can add to that, and never takes any away. */
  asked: Requirement[];
  /** The call's stored requirements, if not `asked`. They say to whom it has escalated. */
  stored?: Requirement[];
  /** Different people who approved the arguments that the call has now. */
  approvers: Approver[];
  principal: Principal;
}

export interface Prospect {
  answer: "yes" | "needs_approvals" | "refused";
  requirements: Requirement[];
  /** The requirements that are not met, each with the number of approvals that it lacks. */
  missing: Requirement[];
}

/** Whether a stored call may go on under this verdict: to be edited, approved or redeemed. Any denial refuses. */
export function mayProceed(
  verdict: Verdict,
  { asked, stored = asked, approvers, principal }: Approvals,
): Prospect {
  const askedNow = withEscalations(verdict.requirements, escalationsMade(stored));
  const requirements = distinctRequirements([...asked, ...askedNow]);
  const missing = stillNeeded(requirements, approvers, principal);
  if (firstStatus(verdict.decision) === "denied") return { answer: "refused", requirements, missing };
  return { answer: missing.length > 0 ? "needs_approvals" : "yes", requirements, missing };
}
