import { freeId } from "@/lib/core/policy/free-id";
import type { EgressEntry, Limit, Policy, ToolPolicy, Waiver } from "@/lib/core/schema/policy";

/** What a suggestion adds to a policy. */
export interface Changes {
  tool: { kind: "tool"; tool: string; agent: string; definition?: ToolPolicy; already_given?: boolean };
  entry: { kind: "entry"; entry: EgressEntry };
  waiver: { kind: "waiver"; waiver: Waiver; limits: Limit[] };
}
export type Change = Changes[keyof Changes];

/** Adds the item unless it is there, under another id if its own is taken. */
function withItem<Item extends { id: string }>(items: Item[] = [], item: Item): Item[] {
  const content = (one: Item): string => JSON.stringify({ ...one, id: "" }, Object.keys(item));
  if (items.some((other) => content(other) === content(item))) return items;
  return [...items, { ...item, id: freeId(items, item.id) }];
}

/** The policy with a suggestion accepted. It only adds, and keeps what the policy already says of a tool. */
export function accept(policy: Policy, change: Change): Policy {
  if (change.kind === "entry")
    return {
      ...policy,
      egress: { ...policy.egress, allow: [...(policy.egress?.allow ?? []), change.entry] },
    };
  if (change.kind === "waiver") {
    const limits = change.limits.length > 0 && {
      limits: change.limits.reduce(withItem, policy.limits ?? []),
    };
    return { ...policy, waivers: withItem(policy.waivers, change.waiver), ...limits };
  }
  const { agent, tool, definition } = change;
  const settings = Object.hasOwn(policy.agents, agent) ? policy.agents[agent] : undefined;
  return {
    ...policy,
    tools:
      definition && !Object.hasOwn(policy.tools, tool)
        ? { ...policy.tools, [tool]: definition }
        : policy.tools,
    agents: change.already_given
      ? policy.agents
      : {
          ...policy.agents,
          [agent]: { ...settings, tools: [...new Set([...(settings?.tools ?? []), tool])] },
        },
  };
}

/** Only what the changes add, under the keys that a policy has for it. */
export function additionOf(...changes: Change[]): Partial<Policy> {
  const { tools, agents, ...rest } = changes.reduce<Policy>(accept, { tools: {}, agents: {} });
  const named = Object.entries({ tools, agents }).filter(([, section]) => Object.keys(section).length > 0);
  return { ...Object.fromEntries(named), ...rest };
}
