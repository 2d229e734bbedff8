import { findValue } from "@/lib/core/egress/allowlist";
import { entryKey } from "@/lib/core/egress/entry";
import type { CheckedDestination } from "@/lib/core/schema/call";
import type { EgressEntry } from "@/lib/core/schema/policy";
import { sha256 } from "@/lib/server/actors/credentials";
import type { Tx } from "@/lib/server/db/database";
import type { Step } from "@/lib/server/store/commit";

const PRECISION_MS = 60_000;

/** When this replica last wrote each entry's row. Writing it every time would queue redemptions on its lock. */
const notedAt = new WeakMap<EgressEntry, number>();

function hashOf(entry: EgressEntry): string {
  return sha256(entryKey(entry));
}

export async function noteEntryUses(
  { tx, control, now, afterCommit }: Step,
  sent: { agent: string; tool: string; destination: CheckedDestination }[],
): Promise<void> {
  const due = sent
    .flatMap(
      ({ agent, tool, destination }) =>
        findValue(control.policy.allowlist, destination, { agent, tool, now }) ?? [],
    )
    .filter((entry) => now.getTime() - (notedAt.get(entry) ?? 0) >= PRECISION_MS);
  if (due.length === 0) return;
  // In order, so that two redemptions cannot each wait for a row that the other holds.
  const hashes = [...new Set(due.map(hashOf))].sort();
  await tx.$executeRaw`
    INSERT INTO egress_uses (hash, used_at) SELECT unnest(${hashes}::text[]), ${now.toISOString()}::timestamptz
    ON CONFLICT (hash) DO UPDATE SET used_at = excluded.used_at`;
  afterCommit(() => {
    for (const entry of due) notedAt.set(entry, now.getTime());
  });
}

/** In the order of `entries`. */
export async function lastUses(tx: Tx, entries: EgressEntry[]): Promise<(Date | undefined)[]> {
  const hashes = entries.map(hashOf);
  const rows = await tx.egressUse.findMany({ where: { hash: { in: hashes } } });
  const usedAt = new Map(rows.map((row) => [row.hash, row.usedAt]));
  return hashes.map((hash) => usedAt.get(hash));
}
