import { isSameGroup, PRINCIPAL_GROUP } from "@/lib/core/gate/requirements";
import { pointerTo } from "@/lib/core/json/parse-with";
import type { Requirement } from "@/lib/core/schema/call";
import { counted } from "@/lib/core/schema/counted";
import type { Policy, ToolPolicy } from "@/lib/core/schema/policy";
import type { PolicyRemark } from "@/lib/core/schema/simulation";

type Need = NonNullable<ToolPolicy["reviewers"]>;

function shortage(
  { group, quorum = 1, exclude_principal, escalate }: Need,
  reviewers: string[][],
): string | undefined {
  const sizeOf = (...groups: (string | undefined)[]): number =>
    reviewers.filter((own) => groups.some((name) => !name || own.some((one) => isSameGroup(one, name))))
      .length;
  const size = sizeOf(group);
  if (size > quorum || (size === quorum && !exclude_principal)) return undefined;
  const who = size === 0 ? "Nobody" : `Only ${counted(size, "person", "people")}`;
  const have = `${who}${group ? ` in the group “${group}”` : ""} can approve`;
  const late = escalate && sizeOf(group, escalate.group) >= quorum + Number(size === quorum);
  const fate = `cannot be approved${late ? " until they escalate" : ""}`;
  if (size === quorum)
    return `${have}, and nobody approves their own calls, so those made for ${size === 1 ? "that person" : "one of them"} ${fate}`;
  return `${have}${quorum > 1 ? ` and ${quorum} are needed` : ""}, so these calls ${fate}. Requesters, auditors and disabled people do not count`;
}

/** Why the people that there are could not approve a call with these requirements. */
export function findShortages(requirements: Requirement[], reviewers: string[][]): string[] {
  const messages = requirements.flatMap(({ group, ...need }) =>
    group === PRINCIPAL_GROUP ? [] : (shortage({ ...need, group: group ?? undefined }, reviewers) ?? []),
  );
  return [...new Set(messages)];
}

/** `reviewers` holds the groups of each enabled admin and reviewer. */
export function findGroupWarnings(policy: Policy, reviewers: string[][]): PolicyRemark[] {
  const needs: [PropertyKey[], Need][] = Object.entries(policy.tools).map(([name, tool]) => [
    ["tools", name, "reviewers"],
    tool.reviewers ?? {},
  ]);
  for (const section of ["rules", "limits"] as const) {
    for (const [index, item] of (policy[section] ?? []).entries())
      if (item.then === "ask") needs.push([[section, index], item]);
  }
  return needs.flatMap(([path, need]) => {
    const { group, quorum = 1, exclude_principal } = need;
    const isSpecial = group ? group !== PRINCIPAL_GROUP : quorum > 1 || exclude_principal;
    const message = isSpecial && shortage(need, reviewers);
    const isQuorum = !group || (quorum > 1 && reviewers.flat().some((own) => isSameGroup(own, group)));
    return message ? { path: pointerTo([...path, isQuorum ? "quorum" : "group"]), message } : [];
  });
}
