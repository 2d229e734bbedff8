// Observing changes no verdict. It is applied after the gate, when a call is stored and when it is redeemed.
import type { Decision, Reason } from "@/lib/core/schema/call";
import type { ObservedAgent } from "@/lib/core/schema/policy";
import type { CompiledPolicy } from "./compiled-policy";

export const OBSERVED: Reason = {
  code: "observed",
  message: "This agent is being observed, so its calls are not gated.",
};

export function isObserved(policy: CompiledPolicy, agent: string, now: Date): boolean {
  return now.getTime() < (policy.observedUntil.get(agent) ?? 0);
}

/** Whether observing sets this decision aside. Only a kill switch stands. */
export function isSetAside(decision: Decision, policy: CompiledPolicy, agent: string, now: Date): boolean {
  return decision !== "DENY_KILL_SWITCH" && isObserved(policy, agent, now);
}

/** The one whose time ends first comes first. */
export function observedAgents(policy: CompiledPolicy, now: Date): ObservedAgent[] {
  return [...policy.observedUntil]
    .filter(([agent]) => isObserved(policy, agent, now))
    .sort(([, one], [, other]) => one - other)
    .map(([agent, until]) => ({ agent, until: new Date(until).toISOString() }));
}
