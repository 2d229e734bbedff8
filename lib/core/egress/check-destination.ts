import type { CheckDestination, DestinationCheck } from "@/lib/core/schema/egress";
import type { EgressEntry } from "@/lib/core/schema/policy";
import { type Allowlist, compileAllowlist, type Sender, slipsOutOfPath } from "./allowlist";
import type { Destination } from "./destination";
import { expiryOf } from "./entry";
import { readDestinations } from "./read-destinations";
import { ENCODED_SLASH } from "./url";

/** Looks for the entry that would list the destination, were it not for its scope or expiry. */
function whyUnlisted(entries: EgressEntry[], destination: Destination, sender: Sender): string {
  const unscoped = new Map(entries.map((entry) => [{ kind: entry.kind, match: entry.match }, entry]));
  const found = compileAllowlist([...unscoped.keys()]).find(destination, sender);
  const near = found && unscoped.get(found);
  if (!near) return `No entry covers ${destination.value}.`;
  if (expiryOf(near) <= sender.now.getTime()) return `The entry ${near.match} expired at ${near.expires_at}.`;
  const scope = [near.agent && `the agent ${near.agent}`, near.tool && `the tool ${near.tool}`];
  return `The entry ${near.match} is only for ${scope.filter(Boolean).join(" and ")}.`;
}

/** Reads the value as the gate reads an argument, so a list of addresses passes only if each one does. */
export function checkDestination(
  { allowlist, entries }: { allowlist: Allowlist; entries: EgressEntry[] },
  { kind, value, agent, tool }: CheckDestination,
  now: Date,
): Omit<DestinationCheck, "unlisted"> {
  const sender = { agent, tool, now };
  const read = readDestinations({ value }, [{ path: "/value", kind }], { undeclared: false });
  if (read.unreadable.length > 0 || read.destinations.length === 0) {
    return {
      result: "unreadable",
      entries: [],
      cause: read.unreadable[0]?.problem ?? "The value names nobody.",
    };
  }
  const matched = new Set<EgressEntry>();
  for (const destination of read.destinations) {
    const entry = allowlist.find(destination, sender);
    if (!entry && slipsOutOfPath(allowlist, destination, sender))
      return { result: "unreadable", entries: [], cause: ENCODED_SLASH };
    if (!entry) return { result: "unlisted", entries: [], cause: whyUnlisted(entries, destination, sender) };
    matched.add(entry);
  }
  return { result: "listed", entries: [...matched], cause: null };
}
