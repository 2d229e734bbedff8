import { binding, counting, type Reviewer, stillNeeded, whyBarred } from "@/lib/core/gate/requirements";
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
  return !isAmong(counting(approvers, asked), person) && !whyBarred(person, missing, principal);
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
  const expected = [...counting(approvers, asked), ...takers.map((taker) => ({ ...taker, passkey: true }))];
  return !whyBarred(person, stillNeeded(asked, expected, principal), principal);
}

/** As in “1 of 2”. One person may count towards several requirements, so `needed` is the most that it can take. */
export function progressOf({ asked, approvers, principal }: Approvals): { given: number; needed: number } {
  const lacking = stillNeeded(asked, approvers, principal).reduce((sum, { quorum }) => sum + quorum, 0);
  const given = counting(approvers, asked).filter(
    (person) => !whyBarred(person, binding(asked), principal),
  ).length;
  return { given, needed: given + lacking };
}

/** The call as it would be if these people put it back. */
export function without<Call extends Queued>(call: Call, takerIds: string[]): Call {
  return { ...call, takers: call.takers.filter(({ id }) => !takerIds.includes(id)) };
}

export function mayPass(person: Reviewer, { asked, principal }: Approvals): boolean {
  return person.role === "admin" || !whyBarred(person, binding(asked), principal);
}
