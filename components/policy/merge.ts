import { isSame } from "@/lib/core/json/is-same";
import { entriesIn, findRenames, mentionsOf, SECTIONS, type Section } from "@/lib/core/policy/entries";
import type { Policy } from "@/lib/core/schema/policy";
import { renamed, withoutAgent, withoutPattern, withoutTool } from "./edits";
import { type Choose, type Conflict, mapSides, mergeItems, type Side, type Sides } from "./merge-items";

export interface Merged {
  policy: Policy;
  conflicts: Conflict[];
}

const OPPOSED = [
  ["mine", "theirs"],
  ["theirs", "mine"],
] as const;

/** The removals that take other things with them. */
const REMOVALS: Partial<Record<Section, (policy: Policy, name: string) => Policy>> = {
  tools: withoutTool,
  agents: withoutAgent,
  patterns: withoutPattern,
};

function pathOf(section: Section, name: string): string[] {
  return section === "patterns" ? ["data", section, name] : [section, name];
}

/** Makes each side's renames on all three, so that they reach what the other side has added. Gives the new names. */
function alignNames(sides: Sides<Policy>, section: Section, choose: Choose): [Sides<Policy>, Set<string>] {
  const renames = mapSides(sides, (side) => findRenames(sides.base, side, section));
  const newNames = new Set<string>();
  let aligned = sides;
  for (const from of new Set([...renames.mine.keys(), ...renames.theirs.keys()])) {
    const { mine, theirs } = mapSides(renames, (own) => own.get(from));
    const isContested = mine && theirs && mine !== theirs;
    const side = isContested ? choose({ path: [...pathOf(section, from), "name"], mine, theirs }) : undefined;
    const to = (side === "theirs" ? theirs : (mine ?? theirs)) as string;
    const nameOn = (key: keyof typeof sides): string => renames[key].get(from) ?? from;
    // Where the other side has given that name to something else, this is a removal and a clash of two new entries.
    if (OPPOSED.some(([key]) => nameOn(key) !== to && entriesIn(aligned[key], section).has(to))) continue;
    aligned = mapSides({ base: "base", mine: "mine", theirs: "theirs" } as const, (key) =>
      renamed(aligned[key], section, nameOn(key), to),
    );
    newNames.add(to);
  }
  return [aligned, newNames];
}

/** The rules, waivers, limits and allowlist entries that a removal takes along. */
function takenAlong(policy: Policy, rest: Policy): unknown[] {
  const items = (["rules", "waivers", "limits"] as const).flatMap((section) => {
    const left = entriesIn(rest, section);
    return [...entriesIn(policy, section)].filter(([id]) => !left.has(id));
  });
  const listed = new Set(rest.egress?.allow?.map((entry) => JSON.stringify(entry)));
  return [...items, ...(policy.egress?.allow ?? []).filter((entry) => !listed.has(JSON.stringify(entry)))];
}

/** A removal conflicts with an edit, a new name or a new mention. It then stands or falls with all that it took along. */
function alignRemovals(
  sides: Sides<Policy>,
  section: Section,
  newNames: Set<string>,
  choose: Choose,
): Sides<Policy> {
  const remove = REMOVALS[section];
  if (!remove) return sides;
  const entries = mapSides(sides, (side) => entriesIn(side, section));
  const aligned = { ...sides };
  for (const [name, original] of entries.base) {
    for (const [remover, keeper] of OPPOSED) {
      const kept = entries[keeper].get(name);
      if (entries[remover].has(name) || !kept) continue;
      const known = new Set(mentionsOf(sides.base, section, name));
      const isInUse = mentionsOf(sides[keeper], section, name).some((mention) => !known.has(mention));
      const along = mapSides(sides, (side) => takenAlong(side, remove(side, name)));
      const isEdited = along[keeper].some((item) => !along.base.some((old) => isSame(old, item)));
      if (!isInUse && !isEdited && !newNames.has(name) && isSame(kept, original)) continue;
      const conflict = { path: pathOf(section, name), mine: undefined, theirs: undefined, [keeper]: kept };
      const base = remove(aligned.base, name);
      if (choose(conflict) === remover)
        Object.assign(aligned, { base, [keeper]: remove(aligned[keeper], name) });
      else
        aligned[remover] = mergeItems({ base, mine: aligned[remover], theirs: aligned.base }, () => "mine");
    }
  }
  return aligned;
}

/** Carries my changes since `base` onto their version, item by item. `choose` settles each conflict. */
export function mergePolicies(policies: Sides<Policy>, choose: Choose = (): Side => "mine"): Merged {
  const conflicts: Conflict[] = [];
  const ask: Choose = (conflict) => {
    conflicts.push(conflict);
    return choose(conflict);
  };
  if (isSame(policies.theirs, policies.base)) return { policy: policies.mine, conflicts };
  let sides = policies;
  for (const section of SECTIONS) {
    const [aligned, newNames] = alignNames(sides, section, ask);
    sides = alignRemovals(aligned, section, newNames, ask);
  }
  return { policy: mergeItems(sides, ask), conflicts };
}

/** Takes back one change, and keeps whatever has been changed since. */
export function undone({ before, after }: Record<"before" | "after", Policy>, now: Policy): Policy {
  return mergePolicies({ base: after, mine: before, theirs: now }, () => "theirs").policy;
}
