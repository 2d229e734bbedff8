// Time only adds a group to those who may decide. It changes no quorum, and lifts neither four eyes nor a passkey.
import type { Requirement } from "@/lib/core/schema/call";
import type { Escalation } from "@/lib/core/schema/policy";
import type { CompiledTool } from "./compiled-policy";
import { binding, comesBy, isSameGroup } from "./requirements";

/** The escalations that have happened to these requirements. */
export function escalationsMade(requirements: Requirement[]): Escalation[] {
  return requirements.flatMap(({ escalate, escalated }) => (escalated && escalate) || []);
}

/** Those that are still to come, the next first. One that would give its group no part to play is left out. */
export function escalationsAhead(requirements: Requirement[]): Escalation[] {
  return binding(requirements)
    .flatMap(({ escalate, escalated }) => (!escalated && escalate) || [])
    .sort((a, b) => a.after - b.after);
}

export function escalationTime(heldAt: Date, { after }: Escalation): Date {
  return new Date(heldAt.getTime() + after * 1000);
}

export function nextEscalation(requirements: Requirement[], heldAt: Date): Date | null {
  const [next] = escalationsAhead(requirements);
  return next ? escalationTime(heldAt, next) : null;
}

/** The gate reads no call's age, so its requirements learn from the stored call which escalations have happened. */
export function withEscalations(requirements: Requirement[], made: Escalation[]): Requirement[] {
  return requirements.map((one) =>
    made.some((escalation) => comesBy(one.escalate, escalation)) ? { ...one, escalated: true } : one,
  );
}

/** An escalation that the policy has dropped or put off since the call was held is dropped or put off here too. */
export function underPolicy(requirements: Requirement[], tool: CompiledTool | undefined): Requirement[] {
  const inForce = tool ? [tool.requirement, ...tool.rules(), ...tool.limits()] : [];
  return requirements.map((one) => {
    const { escalate, ...rest } = one;
    if (!escalate || one.escalated) return one;
    const times = inForce.flatMap(({ escalate: now }) =>
      now && isSameGroup(now.group, escalate.group) ? now.after : [],
    );
    if (times.length === 0) return rest;
    return { ...rest, escalate: { ...escalate, after: Math.max(escalate.after, Math.min(...times)) } };
  });
}

/** The requirements of a call that has waited so long. */
export function afterWaiting(requirements: Requirement[], waitedMs: number): Requirement[] {
  const due = escalationsAhead(requirements).filter(({ after }) => after * 1000 <= waitedMs);
  return withEscalations(requirements, due);
}
