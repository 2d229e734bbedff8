import { isSame } from "@/lib/core/json/is-same";
import { entriesIn, type Section } from "@/lib/core/policy/entries";
import { freeId } from "@/lib/core/policy/free-id";
import { declaredUnder, matchesTool, namesTool } from "@/lib/core/policy/tool-patterns";
import type { Consequence, Policy, ToolPolicy, Waiver } from "@/lib/core/schema/policy";

/** Puts `value` where `previous` was, or else at the end. */
function withEntry<Value>(
  entries: Record<string, Value>,
  previous: string | undefined,
  [name, value]: [string, Value],
): Record<string, Value> {
  const list = Object.entries(entries).map((entry) => (entry[0] === previous ? [name, value] : entry));
  return Object.fromEntries([...list, [name, value]]);
}

function withoutEntry<Value>(entries: Record<string, Value>, name: string): Record<string, Value> {
  return Object.fromEntries(Object.entries(entries).filter(([other]) => other !== name));
}

type Swap = (names: string[]) => string[];

/** Allowlist entries follow their tool or agent, and go with it: without the name, they would be for everyone. */
function rescope(policy: Policy, scope: "tool" | "agent", swap: Swap): Policy {
  if (!policy.egress?.allow) return policy;
  const allow = policy.egress.allow.flatMap((entry) =>
    entry[scope] === undefined ? entry : swap([entry[scope]]).map((name) => ({ ...entry, [scope]: name })),
  );
  return { ...policy, egress: { ...policy.egress, allow } };
}

function replacing(from: string, to: string[]): Swap {
  return (names) => [...new Set(names.flatMap((name) => (name === from ? to : name)))];
}

const TEXT = String.raw`(?:"[^"\\]*"|'[^'\\]*')`;

/** Rewrites the name where a condition plainly compares `variable` with it. Any other use may mean something else. */
function requote(policy: Policy, variable: "tool" | "agent", from: string, to: string): Policy {
  const subject = String.raw`(?<![\w."'])${variable}\b`;
  const comparison = new RegExp(
    String.raw`(?:${subject}\s*(?:[!=]=\s*${TEXT}|in\s*\[(?:\s*${TEXT}(?:\s*,)?)*\s*\])|${TEXT}\s*[!=]=\s*${subject})(?!\s*[+.[(])`,
    "g",
  );
  const rewrite = (condition: string): string =>
    condition.replace(comparison, (found) =>
      found.replace(new RegExp(TEXT, "g"), (text) =>
        text.slice(1, -1) === from ? JSON.stringify(to) : text,
      ),
    );
  const inEach = <Item extends { when: string }>(items: Item[]): Item[] =>
    items.map((item) => (item.when ? { ...item, when: rewrite(item.when) } : item));
  const tools = Object.entries(policy.tools).map(([name, tool]) => [
    name,
    tool.resource ? { ...tool, resource: rewrite(tool.resource) } : tool,
  ]);
  return {
    ...policy,
    tools: Object.fromEntries(tools),
    ...(policy.rules && { rules: inEach(policy.rules) }),
    ...(policy.waivers && { waivers: inEach(policy.waivers) }),
  };
}

/** A rule that loses its last tool goes with it: without `tools`, it would be for all of them. */
function swapEach<Item extends Pick<Consequence, "tools">>(items: Item[], swap: Swap): Item[] {
  return items
    .map((item) => (item.tools ? { ...item, tools: swap(item.tools) } : item))
    .filter((item) => item.tools?.length !== 0);
}

/** For a policy whose tool `from` has just been renamed `to`, or removed. */
function retarget(policy: Policy, from: string, to: string[]): Policy {
  const others = declaredUnder(policy.tools, from).filter((name) => !to.includes(name));
  const following =
    (kept: string[]): Swap =>
    (names) => {
      const swapped = replacing(from, [...to, ...kept])(names);
      // A pattern that covered the old name may not cover the new one.
      return namesTool(names, from)
        ? [...swapped, ...to.filter((name) => !namesTool(swapped, name))]
        : swapped;
    };
  // Through patterns, the old name can still lead to other tools. They keep their rules, and gain nothing.
  const tightening = following(others.length > 0 ? [from] : []);
  const loosening = following(others.filter((name) => matchesTool(from, name)));
  const { rules, limits, waivers, data } = policy;
  const agents = Object.entries(policy.agents).map(([name, agent]) => [
    name,
    { ...agent, tools: loosening(agent.tools) },
  ]);
  return {
    ...rescope(policy, "tool", loosening),
    agents: Object.fromEntries(agents),
    ...(rules && { rules: swapEach(rules, tightening) }),
    ...(limits && { limits: swapEach(limits, tightening) }),
    ...(waivers && { waivers: swapEach(waivers, loosening) }),
    ...(data?.allow && { data: { ...data, allow: swapEach(data.allow, loosening) } }),
  };
}

export function withTool(
  policy: Policy,
  previous: string | undefined,
  [name, tool]: [string, ToolPolicy],
): Policy {
  const edited = { ...policy, tools: withEntry(policy.tools, previous, [name, tool]) };
  if (previous === undefined || previous === name) return edited;
  // Where a pattern still takes calls of the old name, a condition about those must go on holding.
  const isGone = declaredUnder(edited.tools, previous).length === 0;
  return retarget(isGone ? requote(edited, "tool", previous, name) : edited, previous, [name]);
}

export function withoutTool(policy: Policy, name: string): Policy {
  return retarget({ ...policy, tools: withoutEntry(policy.tools, name) }, name, []);
}

export function withAgent(
  policy: Policy,
  previous: string | undefined,
  [name, agent]: [string, Policy["agents"][string]],
): Policy {
  const edited = { ...policy, agents: withEntry(policy.agents, previous, [name, agent]) };
  if (previous === undefined || previous === name) return edited;
  return rescope(requote(edited, "agent", previous, name), "agent", replacing(previous, [name]));
}

export function withoutAgent(policy: Policy, name: string): Policy {
  return rescope({ ...policy, agents: withoutEntry(policy.agents, name) }, "agent", replacing(name, []));
}

/** Its exemptions go with it. */
export function withoutPattern(policy: Policy, id: string): Policy {
  const patterns = policy.data?.patterns?.filter((pattern) => pattern.id !== id);
  return {
    ...policy,
    data: { patterns, allow: policy.data?.allow?.filter(({ detector }) => detector !== id) },
  };
}

/** Gives an entry of any section a new name, if the policy has it. */
export function renamed(policy: Policy, section: Section, from: string, to: string): Policy {
  const entry = entriesIn(policy, section).get(from);
  if (!entry || from === to) return policy;
  if (section === "tools") return withTool(policy, from, [to, entry as ToolPolicy]);
  if (section === "agents") return withAgent(policy, from, [to, entry as Policy["agents"][string]]);
  const swap = <Item extends { id: string }>(item: Item): Item =>
    item.id === from ? { ...item, id: to } : item;
  if (section !== "patterns") return { ...policy, [section]: policy[section]?.map(swap) };
  const allow = policy.data?.allow?.map((one) => (one.detector === from ? { ...one, detector: to } : one));
  return { ...policy, data: { patterns: policy.data?.patterns?.map(swap), allow } };
}

export function agentsOf(policy: Policy, tool: string | undefined): string[] {
  return Object.entries(policy.agents)
    .filter(([, agent]) => tool !== undefined && namesTool(agent.tools, tool))
    .map(([name]) => name);
}

/** Gives the tool to these agents, and adds those that the policy lacks. Others lose it, unless a pattern gives it to them. */
export function withToolFor(policy: Policy, tool: string, names: string[]): Policy {
  const agents = new Map(Object.entries(policy.agents));
  for (const name of new Set([...agents.keys(), ...names])) {
    const agent = agents.get(name) ?? { tools: [] };
    const tools = names.includes(name)
      ? [...agent.tools, ...(namesTool(agent.tools, tool) ? [] : [tool])]
      : agent.tools.filter((other) => other !== tool);
    agents.set(name, { ...agent, tools });
  }
  return { ...policy, agents: Object.fromEntries(agents) };
}

/** Adds a waiver, unless the policy has one with its tools and condition. It never replaces another of the same id. */
export function withWaiver(policy: Policy, waiver: Waiver): Policy {
  const { waivers = [] } = policy;
  if (waivers.some(({ tools, when }) => when === waiver.when && isSame(tools, waiver.tools))) return policy;
  return { ...policy, waivers: [...waivers, { ...waiver, id: freeId(waivers, waiver.id) }] };
}

/** The rules and waivers whose condition quotes a name. A rename rewrites only plain comparisons. */
export function rulesQuoting(policy: Policy, name: string): string[] {
  return [...(policy.rules ?? []), ...(policy.waivers ?? [])]
    .filter(({ when }) => when.includes(`"${name}"`) || when.includes(`'${name}'`))
    .map(({ id }) => id);
}

/** Adds what the policy lacks of a starter. The allowlist stays the admin's own, and so does the approval of their tools. */
export function withStarter(policy: Policy, starter: Policy): Policy {
  const addNamed = <Value>(
    own: Record<string, Value>,
    offered: Record<string, Value>,
  ): Record<string, Value> => ({
    ...own,
    ...Object.fromEntries(Object.entries(offered).filter(([name]) => !Object.hasOwn(own, name))),
  });
  const addListed = <Item extends Consequence>(own: Item[] = [], offered: Item[]): Item[] => {
    const ids = new Set(own.map(({ id }) => id));
    // A starter's tool must not arrive without its rule just because the id is taken.
    const isNeeded = (item: Item): boolean =>
      !ids.has(item.id) ||
      (!own.some((other) => isSame(other, item)) &&
        Boolean(item.tools?.some((tool) => !Object.hasOwn(policy.tools, tool))));
    return [...own, ...offered.filter(isNeeded).map((item) => ({ ...item, id: freeId(own, item.id) }))];
  };
  // A tool that an earlier version of this starter brought, and whose approval nobody has changed, is still the starter's.
  const isStarters = (name: string): boolean => {
    const [own, offered] = [policy.tools[name], starter.tools[name]];
    if (!own?.description) return declaredUnder(policy.tools, name).length === 0;
    return (["description", "effect", "approval", "reviewers"] as const).every((field) =>
      isSame(own[field], offered?.[field]),
    );
  };
  const waivers = (starter.waivers ?? []).filter(({ tools }) => tools.every(isStarters));
  const exemptions = (starter.data?.allow ?? []).filter(
    (offered) => offered.tools.every(isStarters) && !policy.data?.allow?.some((own) => isSame(own, offered)),
  );
  const agents = Object.entries(policy.agents).map(([name, agent]) => {
    const added = starter.agents[name]?.tools.filter((tool) => !Object.hasOwn(policy.tools, tool)) ?? [];
    const isItsAgent = agent.tools.some((tool) => Object.hasOwn(policy.tools, tool) && isStarters(tool));
    return [name, isItsAgent ? { ...agent, tools: [...new Set([...agent.tools, ...added])] } : agent];
  });
  return {
    ...waivers.reduce(withWaiver, policy),
    tools: addNamed(policy.tools, starter.tools),
    agents: addNamed(Object.fromEntries(agents), starter.agents),
    ...(starter.rules && { rules: addListed(policy.rules, starter.rules) }),
    ...(exemptions.length > 0 && {
      data: { ...policy.data, allow: [...(policy.data?.allow ?? []), ...exemptions] },
    }),
    ...(starter.limits && { limits: addListed(policy.limits, starter.limits) }),
  };
}
