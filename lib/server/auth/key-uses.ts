import type { Runtime } from "@/lib/server/store/runtime";
import { perReplica } from "@/lib/server/store/runtime";

/** When this replica last admitted each key, until a job stores it: no request waits for that write. */
export const keyUses = perReplica("key uses", () => new Map<string, number>());

export async function storeKeyUses(runtime: Runtime): Promise<void> {
  const unstored = keyUses(runtime);
  const uses = [...unstored];
  if (uses.length === 0) return;
  const ids = uses.map(([id]) => id);
  const times = uses.map(([, at]) => new Date(at).toISOString());
  await runtime.db.prisma.$executeRaw`
    UPDATE api_keys SET last_used_at = greatest(last_used_at, used.at::timestamptz)
    FROM unnest(${ids}::uuid[], ${times}::text[]) AS used (id, at) WHERE api_keys.id = used.id`;
  for (const [id, at] of uses) if (unstored.get(id) === at) unstored.delete(id);
}
