// A policy's named entries, and how to recognise one under a new name.
import canonicalize from "canonicalize";
import type { Policy } from "@/lib/core/schema/policy";

export const NOUNS = {
  tools: "tool",
  agents: "agent",
  rules: "rule",
  waivers: "waiver",
  limits: "limit",
  patterns: "data pattern",
};
export type Section = keyof typeof NOUNS;
export const SECTIONS = Object.keys(NOUNS) as Section[];

/** By name, and without it. */
export function entriesIn(policy: Policy, section: Section): Map<string, object> {
  if (section === "tools" || section === "agents") return new Map(Object.entries(policy[section]));
  const items = section === "patterns" ? policy.data?.patterns : policy[section];
  return new Map(items?.map(({ id, ...fields }) => [id, fields]));
}

/** The other places that name an entry, each as a text that stays the same when the entry is renamed. */
export function mentionsOf(policy: Policy, section: Section, name: string): string[] {
  const listed = (scope: "tool" | "agent"): string[] =>
    (policy.egress?.allow ?? []).flatMap((entry) => (entry[scope] === name ? `allow ${entry.match}` : []));
  const exemptions = policy.data?.allow ?? [];
  if (section === "agents") return listed("agent");
  if (section === "patterns")
    return exemptions.flatMap(({ detector, tools }) => (detector === name ? tools : []));
  if (section !== "tools") return [];
  return [
    ...(["agents", "rules", "waivers", "limits"] as const).flatMap((other) =>
      [...entriesIn(policy, other)].flatMap(([id, entry]) =>
        (entry as { tools?: string[] }).tools?.includes(name) ? `${other} ${id}` : [],
      ),
    ),
    ...exemptions.flatMap(({ detector, tools }) => (tools.includes(name) ? `exemption ${detector}` : [])),
    ...listed("tool"),
  ];
}

/** More names than this come and go only when a policy is replaced whole. */
const MOST_CANDIDATES = 50;

/**
 * Old names with their new ones. A document does not record a rename, so it is an entry that went and one that came
 * which are alike: a tool or agent in most of its fields, place and mentions, and any other in all of its fields.
 */
export function findRenames(before: Policy, after: Policy, section: Section): Map<string, string> {
  const [old, fresh] = [entriesIn(before, section), entriesIn(after, section)];
  const gone = [...old.keys()].filter((name) => !fresh.has(name));
  const come = [...fresh.keys()].filter((name) => !old.has(name));
  const renames = new Map<string, string>();
  if (gone.length === 0 || come.length === 0 || gone.length * come.length > MOST_CANDIDATES ** 2)
    return renames;

  const isMentioned = section === "tools" || section === "agents";
  const traitsOf = (policy: Policy, entries: typeof old, name: string): Set<string> => {
    const fields = Object.entries(entries.get(name) ?? {}).filter(([, value]) => value !== undefined);
    const traits = fields.map((field) => String(canonicalize(field)));
    if (!isMentioned) return new Set(traits);
    return new Set([
      ...traits,
      `at ${[...entries.keys()].indexOf(name)}`,
      ...mentionsOf(policy, section, name),
    ]);
  };
  const arrivals = come.map((to) => ({ to, has: traitsOf(after, fresh, to) }));
  const pairs = gone.flatMap((from) => {
    const had = traitsOf(before, old, from);
    return arrivals.map(({ to, has }) => {
      const isCopy = canonicalize(old.get(from)) === canonicalize(fresh.get(to));
      const likeness = had.intersection(has).size / had.union(has).size;
      // What has only gained mentions, or moved, is still itself.
      const isKept = isCopy && mentionsOf(before, section, from).every((mention) => has.has(mention));
      return { from, to, likeness, isAlike: isMentioned ? isKept || likeness > 0.5 : isCopy };
    });
  });
  const alike = pairs.filter(({ isAlike }) => isAlike).sort((one, other) => other.likeness - one.likeness);
  for (const { from, to } of alike)
    if (!renames.has(from) && !renames.values().some((taken) => taken === to)) renames.set(from, to);
  return renames;
}
