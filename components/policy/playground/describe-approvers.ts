import { binding, describeMissing, needsPasskey, PRINCIPAL_GROUP } from "@/lib/core/gate/requirements";
import type { Requirement } from "@/lib/core/schema/call";

const ALL_OF = new Intl.ListFormat("en");
const PRINCIPAL = "the person that the agent acts for";

function share({ group, quorum, exclude_principal }: Requirement): string[] {
  const traits = [
    group === PRINCIPAL_GROUP ? PRINCIPAL : group && `in ${group}`,
    exclude_principal && `someone other than ${PRINCIPAL}`,
  ].filter(Boolean);
  return traits.length > 0 ? [`${quorum} must be ${traits.join(" and ")}`] : [];
}

/** One number of people, since an approval counts towards every requirement that its giver meets. */
export function describeApprovers(requirements: Requirement[]): string {
  const needs = binding(requirements);
  if (needs.length === 1) return describeMissing(needs, false);
  const least = Math.max(...needs.map(({ quorum }) => quorum));
  const shares = [...new Set(needs.flatMap(share))];
  return [
    least > 1 ? `It needs the approval of at least ${least} different people.` : "It needs approval.",
    shares.length > 0 && `Of those who approve, ${ALL_OF.format(shares)}.`,
    shares.length > 1 && "Someone who fits more than one of these counts for each.",
    needsPasskey(needs) && "Each approves with a passkey.",
  ]
    .filter(Boolean)
    .join(" ");
}
