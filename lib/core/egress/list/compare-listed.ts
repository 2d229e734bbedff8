// What an imported entry does to those that are listed. An import adds and tightens, and never extends.
import { matchesTool } from "@/lib/core/policy/tool-patterns";
import type { ImportRow } from "@/lib/core/schema/egress";
import type { EgressEntry } from "@/lib/core/schema/policy";
import { entryKey, expiryOf, isHeldBy } from "../entry";

export interface Keyed {
  entry: EgressEntry;
  key: string;
  /** The same for every entry of a destination, whatever its agent and tool. */
  destination: string;
}

export function keyed(entry: EgressEntry): Keyed {
  const key = entryKey(entry);
  const { kind, match, agent, tool } = entry;
  return { entry, key, destination: agent || tool ? entryKey({ kind, match }) : key };
}

function coversScope(wide: EgressEntry, { agent, tool }: EgressEntry): boolean {
  const coversTool = !wide.tool || (tool !== undefined && matchesTool(wide.tool, tool));
  return coversTool && (!wide.agent || wide.agent === agent);
}

function tightening(
  entry: EgressEntry,
  replaces: EgressEntry[],
): Partial<ImportRow> & Pick<ImportRow, "status"> {
  return { status: "tightened", entry: { ...entry, note: entry.note ?? replaces[0]?.note }, replaces };
}

/** `listed` are the entries for this destination. One whose key is `inFile` is meant to stay beside a narrower row. */
export function compareListed(
  { entry, key }: Keyed,
  listed: Keyed[],
  inFile: ReadonlySet<string>,
  now: Date,
): Partial<ImportRow> & Pick<ImportRow, "status"> {
  const ends = expiryOf(entry);
  const isLive = (other: EgressEntry): boolean => expiryOf(other) > now.getTime();
  const same = listed.flatMap((other) => (other.key === key ? other.entry : []));
  if (same.length > 0 && same.every((other) => isLive(other) && ends < expiryOf(other))) {
    return tightening(entry, same);
  }
  const holder = same.find((other) => isHeldBy(entry, other, now));
  if (holder) {
    const why = ends > expiryOf(holder) ? " To extend it, edit the entry." : "";
    return { status: "duplicate", cause: `${holder.match} is already listed, and stays as it is.${why}` };
  }
  const wider = listed.flatMap((other) =>
    !inFile.has(other.key) && isLive(other.entry) && coversScope(other.entry, entry) ? other.entry : [],
  );
  const replaced = wider.filter((other) => ends <= expiryOf(other));
  if (replaced.length > 0) return tightening(entry, replaced);
  const warning = wider[0] && "A wider entry stays listed, since this one would outlast it";
  return { status: "new", entry, warning };
}
