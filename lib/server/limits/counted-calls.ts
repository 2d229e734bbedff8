import { amountFor, isByArgument } from "@/lib/core/gate/check-limits";
import type { Amount } from "@/lib/core/gate/types";
import type { Limit } from "@/lib/core/schema/policy";
import { sha256 } from "@/lib/server/actors/credentials";
import type { Tx } from "@/lib/server/db/database";
import { type Call as CallRow, Prisma } from "@/lib/server/db/generated/client";
import { likeTool } from "@/lib/server/db/like";
import { firstIdAt } from "@/lib/server/store/call-ids";

/** An allowed call gets its id and its decision in one request, so far less than this apart. */
const ID_SLACK_MS = 300_000;
// What one statement looks at and returns, so that it is quick however large the store and its calls are.
const CALLS_LOOKED_AT = 4000;
const CALLS_A_PAGE = 250;
const BYTES_A_PAGE = 512 * 1024;

/** Whose calls a limit counts. */
export type Spender = Pick<CallRow, "rootId" | "originId" | "agent" | "principalId" | "tenant">;

/** A call as a limit counts it. `at` is when it was allowed or approved, in milliseconds. */
export interface Entry {
  callId: string;
  spender: string;
  at: number;
  amount: string;
}

/** The same for all whose calls this limit counts together. Hashed, so that it fits an index. */
export function spenderKey(
  { per = "principal" }: Limit,
  { rootId, originId, agent, principalId, tenant }: Spender,
  amount: Amount | undefined,
): string {
  const names: Record<string, (string | null)[]> = {
    principal: [principalId, tenant],
    tenant: [tenant],
    agent: [agent],
    session: [originId ?? rootId],
    all: [],
  };
  return sha256(JSON.stringify(names[per] ?? [amount?.value])).slice(0, 32);
}

/** An id below that of every call decided since then, also one that had waited long for its approval. */
export async function idBefore(tx: Tx, since: Date): Promise<string> {
  const [row] = await tx.$queryRaw<{ at: Date | null }[]>`
    SELECT min(created_at) AS at FROM calls WHERE decision = 'REQUIRE_HUMAN_APPROVAL' AND decided_at > ${since}`;
  return firstIdAt(Math.min(since.getTime(), row?.at?.getTime() ?? Infinity) - ID_SLACK_MS);
}

interface Row extends Spender {
  id: string;
  status: string;
  decidedAt: Date;
  argsJson: string | null;
}

/** The next calls after this id that the limit counts, read from the calls themselves. `next` is null at the end. */
export async function readCountedCalls(
  tx: Tx,
  limit: Limit,
  { since, after }: { since: Date; after: string },
): Promise<{ entries: (Entry & { status: string })[]; next: string | null }> {
  const [end] = await tx.$queryRaw<{ id: string }[]>`
    SELECT id FROM calls WHERE id > ${after}::uuid ORDER BY id OFFSET ${CALLS_LOOKED_AT} LIMIT 1`;
  const args = limit.sum || isByArgument(limit) ? Prisma.sql`args_json` : Prisma.sql`'{}'::text`;
  const rows = await tx.$queryRaw<Row[]>`
    SELECT id, root_id AS "rootId", origin_id AS "originId", agent, principal_id AS "principalId", tenant, status, decided_at AS "decidedAt",
      CASE WHEN sum(octet_length(${args})) OVER (ORDER BY id) - octet_length(${args}) < ${BYTES_A_PAGE}
        THEN ${args} END AS "argsJson"
    FROM (
      SELECT * FROM calls WHERE id > ${after}::uuid ${end ? Prisma.sql`AND id <= ${end.id}::uuid` : Prisma.empty}
      ORDER BY id LIMIT ${CALLS_LOOKED_AT + 1}
    ) AS looked
    WHERE status IN ('approved', 'redeemed') AND decided_at > ${since}
      ${limit.tools ? Prisma.sql`AND tool LIKE ANY(${limit.tools.map(likeTool)}::text[])` : Prisma.empty}
    ORDER BY id LIMIT ${CALLS_A_PAGE}`;
  const entries = rows.flatMap(({ id, status, decidedAt, argsJson, ...spender }) => {
    if (argsJson === null) return [];
    const amount = amountFor(limit, JSON.parse(argsJson));
    return {
      callId: id,
      spender: spenderKey(limit, spender, amount),
      at: decidedAt.getTime(),
      amount: amount?.size ?? "0",
      status,
    };
  });
  const isCut = entries.length < rows.length || rows.length === CALLS_A_PAGE;
  return { entries, next: (isCut ? entries.at(-1)?.callId : end?.id) ?? null };
}
