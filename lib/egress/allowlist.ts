import type { EgressEntry } from "@/lib/schema/policy";
import type { Destination, Place } from "./destination";
import { readEntry } from "./entry";

export interface Allowlist {
  /** An entry that lists the destination. */
  find(destination: Destination): EgressEntry | undefined;
}

/** A tree of path segments. An entry lists everything under its node. */
interface Branch {
  entry?: EgressEntry;
  next?: Map<string, Branch>;
}

/** An entry that `entryProblem` objects to lists nothing. */
export function compileAllowlist(entries: EgressEntry[]): Allowlist {
  const root: Branch = {};
  for (const entry of entries) {
    const coverage = readEntry(entry);
    if ("problem" in coverage) continue;
    const { place, value, subdomains } = coverage;
    const keys = place
      ? [`${place.service} ${subdomains ? "." : ""}${place.host}`, ...place.steps]
      : [`${entry.kind} ${value}`];
    keys.reduce(grow, root).entry ??= entry;
  }
  return {
    find: ({ kind, value, place }) =>
      place ? findPlace(root, place) : root.next?.get(`${kind} ${value}`)?.entry,
  };
}

function grow(branch: Branch, key: string): Branch {
  branch.next ??= new Map();
  const child = branch.next.get(key) ?? {};
  branch.next.set(key, child);
  return child;
}

/** Tries the host itself, then `.parent` for each of its parents. */
function findPlace(root: Branch, { service, host, steps }: Place): EgressEntry | undefined {
  for (let from = 0; from >= 0; from = host.indexOf(".", from + 1)) {
    let branch = root.next?.get(`${service} ${host.slice(from)}`);
    for (const step of steps) {
      if (!branch || branch.entry) break;
      branch = branch.next?.get(step);
    }
    if (branch?.entry) return branch.entry;
  }
  return undefined;
}
