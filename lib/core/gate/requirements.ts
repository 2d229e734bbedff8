import type { Requirement } from "@/lib/core/schema/call";
import type { Person } from "@/lib/core/schema/person";
import type { Principal } from "@/lib/core/schema/session";

/** The group whose one member is the person that the agent acts for. */
export const PRINCIPAL_GROUP = "principal";

type Reviewer = Pick<Person, "email" | "role" | "groups">;

export function needsPrincipalEmail(requirement: Requirement): boolean {
  return requirement.exclude_principal || requirement.group === PRINCIPAL_GROUP;
}

function whyNot(person: Reviewer, requirement: Requirement, principal: Principal): string | null {
  if (person.role === "auditor") return "Auditors can read calls but not decide them.";
  const isPrincipal = person.email === principal.email;
  if (requirement.exclude_principal && (isPrincipal || !principal.email)) {
    return "The agent acts for you, so someone else must decide this call.";
  }
  if (requirement.group === PRINCIPAL_GROUP) {
    return isPrincipal ? null : "Only the person that the agent acts for can decide this call.";
  }
  const group = requirement.group?.toLowerCase();
  if (group === undefined || person.groups.some((own) => own.toLowerCase() === group)) return null;
  return `This call is for the group “${requirement.group}”, and you are not in it.`;
}

/** Why this person has no say in a call; null if any of its requirements counts them. */
export function whyBarred(
  person: Reviewer,
  requirements: Requirement[],
  principal: Principal,
): string | null {
  const reasons = requirements.map((requirement) => whyNot(person, requirement, principal));
  return reasons.includes(null) ? null : (reasons[0] ?? "This call needs no review.");
}

/** `approvers` are different people who approved the same arguments. */
export function isSatisfied(
  requirements: Requirement[],
  approvers: Reviewer[],
  principal: Principal,
): boolean {
  return (
    approvers.length > 0 &&
    requirements.every(
      (requirement) =>
        approvers.filter((person) => !whyNot(person, requirement, principal)).length >= requirement.quorum,
    )
  );
}

export function distinctRequirements(requirements: Requirement[]): Requirement[] {
  const keyOf = (one: Requirement): string => JSON.stringify([one.group, one.quorum, one.exclude_principal]);
  return [...new Map(requirements.map((one) => [keyOf(one), one])).values()];
}
