import { PRINCIPAL_GROUP } from "@/lib/core/gate/requirements";
import { declaredUnder } from "@/lib/core/policy/tool-patterns";
import type { Group } from "@/lib/core/schema/person";
import type { Policy } from "@/lib/core/schema/policy";
import type { Runtime } from "@/lib/server/store/runtime";
import { listPeople } from "./people";

interface Demand {
  group?: string;
  quorum?: number;
}

/** A rule or limit that names no group asks the group of each tool that it covers. */
function demandsOf({ tools, rules = [], limits = [] }: Policy): Demand[] {
  const asking = [...rules, ...limits].filter(({ then }) => then === "ask");
  return [
    ...Object.values(tools).map((tool) => tool.reviewers ?? {}),
    ...[...Object.values(tools).map((tool) => tool.reviewers), ...asking].flatMap((one) =>
      one?.escalate ? { group: one.escalate.group } : [],
    ),
    ...asking.flatMap(({ group, quorum, tools: covered }): Demand[] =>
      group
        ? [{ group, quorum }]
        : (covered ?? ["*"])
            .flatMap((name) => declaredUnder(tools, name))
            .map((name) => ({ group: tools[name]?.reviewers?.group, quorum })),
    ),
  ];
}

/** Each group that the policy asks, with its highest quorum and how many people could answer. */
export async function listGroups(runtime: Runtime): Promise<Group[]> {
  const groups = new Map<string | null, Group>();
  for (const { group: name = null, quorum = 1 } of demandsOf(
    (await runtime.control.fresh()).policy.document,
  )) {
    if (name === PRINCIPAL_GROUP) continue;
    const key = name?.toLowerCase() ?? null;
    if (quorum > (groups.get(key)?.quorum ?? 0)) groups.set(key, { name, quorum, members: 0 });
  }
  for (const person of await listPeople(runtime)) {
    if (person.status !== "active" || !["admin", "reviewer"].includes(person.role)) continue;
    for (const key of [null, ...person.groups.map((name) => name.toLowerCase())]) {
      const group = groups.get(key);
      if (group) group.members++;
    }
  }
  return [...groups.values()];
}
