// The three-way merge of two policies in which each entry goes by the same name on every side.
import { isSame } from "@/lib/core/json/is-same";
import type { DataExemption, DestinationRule, EgressEntry, Policy } from "@/lib/core/schema/policy";

export type Side = "mine" | "theirs";
export type Sides<Value> = Record<Side | "base", Value>;

/** One item that each admin changed in their own way. A side that removed it has `undefined`. */
export interface Conflict extends Record<Side, unknown> {
  /** As in the policy, but with names in place of indexes. */
  path: string[];
}

export type Choose = (conflict: Conflict) => Side;

/** Merges a value that both sides changed, differently. */
// biome-ignore lint/suspicious/noExplicitAny: the table of shapes below says what each place holds
type Merger = (sides: Sides<any>, path: string[], choose: Choose) => unknown;

export function mapSides<From, To>({ base, mine, theirs }: Sides<From>, map: (side: From) => To): Sides<To> {
  return { base: map(base), mine: map(mine), theirs: map(theirs) };
}

function merge(merger: Merger, sides: Sides<unknown>, path: string[], choose: Choose): unknown {
  if (isSame(sides.mine, sides.base)) return sides.theirs;
  if (isSame(sides.theirs, sides.base) || isSame(sides.theirs, sides.mine)) return sides.mine;
  return merger(sides, path, choose);
}

const whole: Merger = (sides, path, choose) =>
  sides[choose({ path, mine: sides.mine, theirs: sides.theirs })];

/** Their order, with each key that only I have after the one that it follows on my side. */
function keysInOrder({ mine, theirs }: Sides<Map<string, unknown>>): string[] {
  const followers = new Map<string | undefined, string[]>();
  let shared: string | undefined;
  for (const key of mine.keys()) {
    if (theirs.has(key)) shared = key;
    else
      followers
        .set(shared, followers.get(shared) ?? [])
        .get(shared)
        ?.push(key);
  }
  return [
    ...(followers.get(undefined) ?? []),
    ...[...theirs.keys()].flatMap((key) => [key, ...(followers.get(key) ?? [])]),
  ];
}

function mergeMaps<Value>(
  maps: Sides<Map<string, Value>>,
  mergeOne: (sides: Sides<Value | undefined>, key: string) => unknown,
): [string, unknown][] {
  return keysInOrder(maps)
    .map((key): [string, unknown] => [
      key,
      mergeOne(
        mapSides(maps, (map) => map.get(key)),
        key,
      ),
    ])
    .filter(([, value]) => value !== undefined);
}

/** An object, key by key. An absent one is empty. */
function fields(known: Record<string, Merger> = {}, other = whole): Merger {
  const mergers = new Map(Object.entries(known));
  return (sides, path, choose) => {
    const maps = mapSides(sides, (side) => new Map(Object.entries(side ?? {})));
    return Object.fromEntries(
      mergeMaps(maps, (values, key) => merge(mergers.get(key) ?? other, values, [...path, key], choose)),
    );
  };
}

/** Only what all three sides have is merged in parts: an edit against a removal is a conflict, as are two new entries of one name. */
function present(merger: Merger): Merger {
  return (sides, ...rest) => (Object.values(sides).includes(undefined) ? whole : merger)(sides, ...rest);
}

/** A list, item by item. An absent one is empty. */
function items<Item>(keyOf: (item: Item) => string, each = whole, nameOf = keyOf): Merger {
  function byKey(list: Item[] = []): Map<string, Item> {
    const groups = [...Map.groupBy(list, keyOf)];
    return new Map(groups.flatMap(([key, same]) => same.map((item, nth) => [`${nth} ${key}`, item])));
  }
  return (sides, path, choose) =>
    mergeMaps(mapSides(sides, byKey), (values) =>
      merge(each, values, [...path, nameOf((values.mine ?? values.theirs) as Item)], choose),
    ).map(([, item]) => item);
}

const names = items(String);

/** Where no list means "all", it is not an empty one, and two removals must not empty it. */
const selection = present((sides, ...rest) => {
  const merged = names(sides, ...rest) as string[];
  return merged.length > 0 ? merged : whole(sides, ...rest);
});

const byId = items(({ id }: { id: string }) => id, present(fields({ tools: selection })));

/** The same for the usual ways to type one destination. The gate's own reading of an entry needs Node.js. */
function destinationOf({ kind, match }: EgressEntry): string {
  const text = match.trim();
  if (kind === "email") return `email ${text.toLowerCase().replace(/^\*?@/, "")}`;
  if (kind !== "url") return `${kind} ${text}`;
  const withLowerHost = text.replace(/^(\w+:\/\/)?[^/]*/, (origin) => origin.toLowerCase());
  return `url ${withLowerHost.replace(/^https:\/\/|\/\*{0,2}$/g, "")}`;
}

/** A destination's only entry is still that entry with another scope, so that editing it cannot undo its removal. */
const allowlist: Merger = (sides: Sides<EgressEntry[] | undefined>, ...rest) => {
  const groups = mapSides(sides, (list = []) => Map.groupBy(list, destinationOf));
  function keyOf(entry: EgressEntry): string {
    const destination = destinationOf(entry);
    const { base, mine, theirs } = mapSides(groups, (group) => group.get(destination)?.length ?? 0);
    const isOnly = base === 1 && mine <= 1 && theirs <= 1;
    return isOnly ? destination : JSON.stringify([destination, entry.agent, entry.tool]);
  }
  return items(keyOf, present(fields()), ({ match }) => match)(sides, ...rest);
};

/** Each tool's exemption from each detector is an item, however they are grouped. */
const exemptions: Merger = (sides: Sides<DataExemption[] | undefined>, ...rest) => {
  const pairs = mapSides(sides, (list = []) => [
    ...new Set(list.flatMap(({ detector, tools }) => tools.map((tool) => JSON.stringify([detector, tool])))),
  ]);
  const merged = (names(pairs, ...rest) as string[]).map((pair): [string, string] => JSON.parse(pair));
  return [...Map.groupBy(merged, ([detector]) => detector)].map(([detector, own]) => ({
    detector,
    tools: own.map(([, tool]) => tool),
  }));
};

const tool = fields({
  destinations: items(({ path }: DestinationRule) => path),
  reviewers: fields(),
  guard: selection,
  fields: selection,
});

const policy = fields({
  tools: fields({}, present(tool)),
  agents: fields({}, present(fields({ tools: names }))),
  rules: byId,
  waivers: byId,
  limits: byId,
  data: fields({ patterns: byId, allow: exemptions }),
  egress: fields({ allow: allowlist }),
});

export function mergeItems(sides: Sides<Policy>, choose: Choose): Policy {
  return merge(policy, sides, [], choose) as Policy;
}
