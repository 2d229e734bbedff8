import { binding, type Reviewer, stillNeeded, whyBarred } from "@/lib/core/gate/requirements";
import type { Approvals } from "./may-proceed";

/** A waiting call, as far as the queue cares. */
export interface Queued extends Approvals {
  /** Those who took it or were passed it, and whose time has not run out. */
  takers: Reviewer[];
}

function isAmong(people: Reviewer[], person: Reviewer): boolean {
  return people.some(({ id }) => id === person.id);
}

/** Whether this person's approval would bring the call closer, whoever has taken it. */
export function wouldHelp(person: Reviewer, { asked, approvers, principal }: Approvals): boolean {
  const missing = stillNeeded(asked, approvers, principal);
  // The approvals can come to suffice as people change groups. Someone must then still complete the call.
  if (missing.length === 0) return !whyBarred(person, binding(asked), principal);
  return !isAmong(approvers, person) && !whyBarred(person, missing, principal);
}

/** A taker who has voted, or may no longer decide, keeps the call from nobody. */
export function standingTakers(call: Queued): Reviewer[] {
  return call.takers.filter((taker) => wouldHelp(taker, call));
}

/** Each taker fills one place, so a quorum's other places stay open to the rest. */
export function needs(person: Reviewer, call: Queued): boolean {
  if (!wouldHelp(person, call)) return false;
  const takers = standingTakers(call);
  if (takers.length === 0 || isAmong(takers, person)) return true;
  const { asked, approvers, principal } = call;
  return !whyBarred(person, stillNeeded(asked, [...approvers, ...takers], principal), principal);
}

/** As in “1 of 2”. One person may count towards several requirements, so `needed` is the most that it can take. */
export function progressOf({ asked, approvers, principal }: Approvals): { given: number; needed: number } {
  const lacking = stillNeeded(asked, approvers, principal).reduce((sum, { quorum }) => sum + quorum, 0);
  const given = approvers.filter((person) => !whyBarred(person, binding(asked), principal)).length;
  return { given, needed: given + lacking };
}
