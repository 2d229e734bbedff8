import canonicalize from "canonicalize";
import { isJsonObject } from "@/lib/core/schema/common";
import type { Policy } from "@/lib/core/schema/policy";

export function isSame(one: unknown, other: unknown): boolean {
  return one === other || canonicalize(one) === canonicalize(other);
}

export type Side = "mine" | "theirs";

type Sides<Value> = Record<Side | "base", Value>;

export interface Merged {
  policy: Policy;
  /** What both changed, each in their own way: a section and, where it has entries, the entry. */
  conflicts: string[][];
}

/** A section's entries by name or id, unless it has none that can be told apart. */
function entriesOf(section: unknown = []): Map<string, unknown> | undefined {
  if (isJsonObject(section)) return new Map(Object.entries(section));
  if (!Array.isArray(section) || !section.every((item) => typeof item?.id === "string")) return undefined;
  const entries = new Map<string, unknown>(section.map((item) => [item.id, item]));
  return entries.size === section.length ? entries : undefined;
}

/** Carries my changes since `base` onto their version. Half of my tool with half of theirs is nobody's, so entries merge whole. */
export function mergePolicies(policies: Sides<Policy>, winner: Side = "mine"): Merged {
  const conflicts: string[][] = [];

  function merge(sides: Sides<unknown>, path: string[]): unknown {
    if (isSame(sides.mine, sides.base)) return sides.theirs;
    if (isSame(sides.theirs, sides.base) || isSame(sides.theirs, sides.mine)) return sides.mine;
    const [base, mine, theirs] = [sides.base, sides.mine, sides.theirs].map((side) => entriesOf(side));
    if (path.length === 2 || !base || !mine || !theirs) {
      conflicts.push(path);
      return sides[winner];
    }
    const entries = [...new Set([...theirs.keys(), ...mine.keys()])]
      .map((key) => [
        key,
        merge({ base: base.get(key), mine: mine.get(key), theirs: theirs.get(key) }, [...path, key]),
      ])
      .filter(([, value]) => value !== undefined);
    return Array.isArray(sides.mine ?? sides.theirs)
      ? entries.map(([, value]) => value)
      : Object.fromEntries(entries);
  }

  return { policy: merge(policies, []) as Policy, conflicts };
}
