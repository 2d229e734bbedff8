import type { Requirement } from "@/lib/core/schema/call";
import type { Person } from "@/lib/core/schema/person";
import type { Escalation } from "@/lib/core/schema/policy";
import type { Principal } from "@/lib/core/schema/session";

/** The group whose one member is the person that the agent acts for. */
export const PRINCIPAL_GROUP = "principal";

export type Reviewer = Pick<Person, "id" | "email" | "role" | "groups">;

/** Someone who has approved a call, and whether with a passkey that still stands. */
export type Approver = Reviewer & { passkey?: boolean };

export function needsPasskey(requirements: Requirement[]): boolean {
  return requirements.some(({ passkey }) => passkey);
}

/** Whether only a person's own look at each call meets this, and no waiver or remembered approval. */
export function needsEachReview({ quorum, passkey }: Requirement): boolean {
  return quorum > 1 || passkey === true;
}

/** Where a passkey is needed, an approval without one is no approval, and its giver may vote again. */
export function counting<One extends Approver>(approvers: One[], requirements: Requirement[]): One[] {
  return needsPasskey(requirements) ? approvers.filter(({ passkey }) => passkey) : approvers;
}

export function needsPrincipalEmail(requirement: Requirement): boolean {
  return requirement.exclude_principal || requirement.group === PRINCIPAL_GROUP;
}

export function isSameGroup(one: string, other: string): boolean {
  return one.toLowerCase() === other.toLowerCase();
}

/** Whether an escalation lets in the same group as `other`, and no later. */
export function comesBy(escalation: Escalation | undefined, other: Escalation): boolean {
  return (
    escalation !== undefined && escalation.after <= other.after && isSameGroup(escalation.group, other.group)
  );
}

/** The second group that counts for a requirement, once it has escalated. */
export function escalatedTo({ escalate, escalated }: Requirement): string | undefined {
  return escalated && escalate?.group;
}

function isEscalatedTo({ role, groups }: Reviewer, requirement: Requirement): boolean {
  const group = escalatedTo(requirement);
  return group !== undefined && role !== "requester" && groups.some((own) => isSameGroup(own, group));
}

function whyNot(person: Reviewer, requirement: Requirement, principal: Principal): string | null {
  if (person.role === "auditor") return "Auditors can read calls but not decide them.";
  const isPrincipal = person.email === principal.email;
  if (requirement.exclude_principal && (isPrincipal || !principal.email)) {
    return "The agent acts for you, so someone else must approve this call.";
  }
  if (isEscalatedTo(person, requirement)) return null;
  if (requirement.group === PRINCIPAL_GROUP) {
    return isPrincipal ? null : "Only the person that the agent acts for can decide this call.";
  }
  if (person.role === "requester") return "This call needs a reviewer.";
  const group = requirement.group?.toLowerCase();
  if (group === undefined || person.groups.some((own) => own.toLowerCase() === group)) return null;
  return `This call is for the group “${requirement.group}”, and you are not in it.`;
}

/** A group's letter case does not matter, but “Principal” is an ordinary group. */
function groupKey({ group }: Requirement): string | undefined {
  return group === PRINCIPAL_GROUP ? "" : group?.toLowerCase();
}

/** Whether `loose` lets in the group that `strict` escalates to, whenever `strict` does. */
function escalatesAlong(strict: Requirement, loose: Requirement): boolean {
  if (!strict.escalate) return true;
  return comesBy(loose.escalate, strict.escalate) && (loose.escalated || !strict.escalated);
}

/** Whether any approvals that meet `strict` also meet `loose`. */
function implies(strict: Requirement, loose: Requirement): boolean {
  return (
    strict.quorum >= loose.quorum &&
    (strict.passkey || !loose.passkey) &&
    (strict.exclude_principal || !loose.exclude_principal) &&
    // The principal may be a requester, who does not count for “anyone”.
    (loose.group === null
      ? strict.group !== PRINCIPAL_GROUP
      : groupKey(loose) === groupKey(strict) && escalatesAlong(strict, loose))
  );
}

/** Without those that another implies: “anyone” beside “two from finance” gives nobody else a part to play. */
export function binding(requirements: Requirement[]): Requirement[] {
  return requirements.filter(
    (one, index) =>
      !requirements.some(
        (other, at) => at !== index && implies(other, one) && (at < index || !implies(one, other)),
      ),
  );
}

/** Why none of these requirements counts this person; null if one does. */
export function whyBarred(
  person: Reviewer,
  requirements: Requirement[],
  principal: Principal,
): string | null {
  const reasons = requirements.map((requirement) => whyNot(person, requirement, principal));
  return reasons.includes(null) ? null : (reasons[0] ?? "This call needs no review.");
}

/** The requirements that these different people do not meet, each with the number of approvals that it lacks. */
export function stillNeeded(
  requirements: Requirement[],
  approvers: Approver[],
  principal: Principal,
): Requirement[] {
  const lacking = binding(requirements).map((requirement) => ({
    ...requirement,
    quorum:
      requirement.quorum -
      counting(approvers, requirements).filter((person) => !whyNot(person, requirement, principal)).length,
  }));
  return lacking.filter(({ quorum }) => quorum > 0);
}

/** As in “2 people in finance”. */
function describeReviewers(requirement: Requirement, hasSome: boolean): string {
  const { group, quorum, exclude_principal } = requirement;
  const other = escalatedTo(requirement);
  if (group === PRINCIPAL_GROUP)
    return `the person that the agent acts for${other ? ` or someone in ${other}` : ""}`;
  const people =
    quorum === 1
      ? `one ${hasSome ? "more " : ""}person`
      : `${quorum} ${hasSome ? "more" : "different"} people`;
  return `${people}${group ? ` in ${group}${other ? ` or ${other}` : ""}` : ""}${exclude_principal ? ", not counting the person that the agent acts for" : ""}`;
}

export function describeMissing(missing: Requirement[], hasSome: boolean): string {
  return `It needs the approval of ${missing.map((one) => describeReviewers(one, hasSome)).join(", and of ")}${needsPasskey(missing) ? ", with a passkey" : ""}.`;
}

/** Why this person's approval would bring the call no closer; null if it would, or would complete it. */
export function whyNotNeeded(
  person: Reviewer,
  missing: Requirement[],
  approvers: Approver[],
  principal: Principal,
): string | null {
  if (missing.length === 0) return null;
  if (counting(approvers, missing).some(({ id }) => id === person.id))
    return `You have already approved this call. ${describeMissing(missing, true)}`;
  return (
    whyBarred(person, missing, principal) &&
    `Your approval would add nothing. ${describeMissing(missing, true)}`
  );
}

/** If one asks for a passkey, all do: it is a demand on each approval of the call, and gives nobody a part. */
export function distinctRequirements(requirements: Requirement[]): Requirement[] {
  const keyOf = (one: Requirement): string =>
    JSON.stringify([one.group, one.quorum, one.exclude_principal, one.escalate?.after, one.escalate?.group]);
  const distinct = [...new Map(requirements.map((one) => [keyOf(one), one])).values()];
  return needsPasskey(requirements) ? distinct.map((one) => ({ ...one, passkey: true })) : distinct;
}
