import type { Runtime } from "@/lib/runtime";

/** When this replica last admitted each key, until a job stores it: no request waits for that write. */
export type KeyUses = Map<string, number>;

export async function storeKeyUses({ db, keyUses }: Runtime): Promise<void> {
  const uses = [...keyUses];
  if (uses.length === 0) return;
  const ids = uses.map(([id]) => id);
  const times = uses.map(([, at]) => new Date(at).toISOString());
  await db.prisma.$executeRaw`
    UPDATE api_keys SET last_used_at = greatest(last_used_at, used.at::timestamptz)
    FROM unnest(${ids}::uuid[], ${times}::text[]) AS used (id, at) WHERE api_keys.id = used.id`;
  for (const [id, at] of uses) if (keyUses.get(id) === at) keyUses.delete(id);
}
