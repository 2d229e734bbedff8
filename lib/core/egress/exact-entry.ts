import { type DestinationKind, EgressEntry } from "@/lib/core/schema/policy";
import { readEntry } from "./entry";

/**
 * The entry for just this address, or for just this URL's host. An attacker may have chosen the value, so there is
 * none if it would read as something wider, as the mailbox `*@example.com` does.
 */
export function exactEntry(kind: DestinationKind, value: string, agent: string): EgressEntry | undefined {
  const origin = kind === "url" ? URL.parse(value)?.origin : undefined;
  const { data: entry } = EgressEntry.safeParse({ kind, match: origin ?? value, agent });
  const coverage = entry && readEntry(entry);
  if (!coverage || "problem" in coverage || coverage.subdomains || coverage.range) return undefined;
  return coverage.value === (origin ? `${origin}/` : value) ? entry : undefined;
}
