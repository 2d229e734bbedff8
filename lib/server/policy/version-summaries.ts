import { LRUCache } from "lru-cache";
import { EMPTY_POLICY } from "@/lib/core/policy/compile";
import { describeChanges } from "@/lib/core/policy/describe-changes";
import type { Policy } from "@/lib/core/schema/policy";
import type { PolicyVersion as VersionRow } from "@/lib/server/db/generated/client";
import type { Runtime } from "@/lib/server/store/runtime";

/** A version never changes. Its time is in the key, since a restore uses its number again. */
const summaries = new LRUCache<string, string[]>({ max: 2000 });

/** What each version changed. Documents can be large, so they are read one at a time. */
export async function summarise(
  runtime: Runtime,
  newestFirst: Pick<VersionRow, "version" | "createdAt">[],
): Promise<string[][]> {
  async function read(version: number): Promise<Policy> {
    const row = await runtime.db.prisma.policyVersion.findUnique({ where: { version } });
    return row ? JSON.parse(row.documentJson) : EMPTY_POLICY;
  }

  const all: string[][] = [];
  let last: { version: number; policy: Policy } | undefined;
  for (const { version, createdAt } of newestFirst) {
    const key = `${version} ${createdAt.getTime()}`;
    let summary = summaries.get(key);
    if (!summary) {
      const after = last?.version === version ? last.policy : await read(version);
      last = { version: version - 1, policy: await read(version - 1) };
      summary = describeChanges(last.policy, after);
      summaries.set(key, summary);
    }
    all.push(summary);
  }
  return all;
}
