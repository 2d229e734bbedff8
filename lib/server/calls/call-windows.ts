import { isPattern } from "@/lib/core/policy/tool-patterns";
import type { CallsQuery } from "@/lib/core/schema/call";
import type { Tx } from "@/lib/server/db/database";
import { Prisma } from "@/lib/server/db/generated/client";
import { firstIdAt } from "@/lib/server/store/call-ids";

/** A search reads at most this much text in one statement, however large the calls are. */
const WINDOW_BYTES = 8_000_000;

/** Calls that an index holds, and that include every match of a query. Both forms say the same. */
export interface Lane {
  sql: Prisma.Sql;
  where: Prisma.CallWhereInput;
  /** Holds one session's calls or open ones, so it does not grow with the history. */
  isShort?: boolean;
}

const NEVER_ALLOWED: CallsQuery["only"][] = [
  "unauthorized",
  "sensitive",
  "data_stopped",
  "data_released",
  "decided",
];

export function laneOf({ session_id, status, decision, would, only, tool }: CallsQuery, now: Date): Lane {
  const isWithin = (...statuses: string[]): boolean =>
    status?.every((one) => statuses.includes(one)) ?? false;
  if (session_id) return { sql: Prisma.sql`session_id = ${session_id}::uuid`, where: {}, isShort: true };
  if (isWithin("pending")) return { sql: Prisma.sql`status = 'pending'`, where: {}, isShort: true };
  if (isWithin("pending", "approved")) {
    return {
      sql: Prisma.sql`status IN ('pending', 'approved') AND expires_at > ${now}`,
      where: {},
      isShort: true,
    };
  }
  if (only === "unknown_tool") return { sql: Prisma.sql`effect IS NULL`, where: {} };
  if (would || only === "data_observed")
    return { sql: Prisma.sql`would IS NOT NULL`, where: { would: { not: null } } };
  if (
    isWithin("pending", "denied") ||
    decision?.includes("ALLOW") === false ||
    NEVER_ALLOWED.includes(only)
  ) {
    return { sql: Prisma.sql`decision <> 'ALLOW'`, where: { decision: { not: "ALLOW" } } };
  }
  if (isWithin("cancelled")) return { sql: Prisma.sql`status = 'cancelled'`, where: {} };
  return { sql: tool && !isPattern(tool) ? Prisma.sql`tool = ${tool}` : Prisma.sql`true`, where: {} };
}

/** The ids from `gte` and below `lt` include those of every call that was submitted in a query's period. */
export interface IdRange {
  gte?: string;
  lt?: string;
}

/** A stored id can be this much later than its call's submit. `LateCallIds` covers those that are later still. */
const ID_DELAY_MS = 1000;

export async function idRangeOf(tx: Tx, { from, to }: CallsQuery): Promise<IdRange> {
  const gte = from && firstIdAt(from);
  if (!to) return { gte };
  const end = new Date(to);
  const { _max } = await tx.lateCallIds.aggregate({
    where: { firstAt: { lt: end }, lastAt: { gte: from && new Date(from) } },
    _max: { lastIdAt: true },
  });
  return { gte, lt: firstIdAt(Math.max(end.getTime(), _max.lastIdAt?.getTime() ?? 0) + ID_DELAY_MS) };
}

/** The id that ends a window of the lane's newest `size` calls below `before`; null if the lane ends first. */
export async function windowEnd(
  tx: Tx,
  { q }: CallsQuery,
  { lane, ids, before, size }: { lane: Lane; ids: IdRange; before: string | undefined; size: number },
): Promise<string | null> {
  const conditions = [
    lane.sql,
    before && Prisma.sql`id < ${before}::uuid`,
    ids.gte && Prisma.sql`id >= ${ids.gte}::uuid`,
    ids.lt && Prisma.sql`id < ${ids.lt}::uuid`,
  ].filter(Boolean);
  const newest = Prisma.sql`FROM calls WHERE ${Prisma.join(conditions, " AND ")} ORDER BY id DESC`;
  const [end] = await tx.$queryRaw<{ id: string }[]>(
    q
      ? Prisma.sql`
          SELECT id FROM (
            SELECT id, row_number() OVER soFar AS calls, sum(bytes) OVER soFar AS bytes
            FROM (SELECT id, octet_length(args_json) + octet_length(record_json) AS bytes ${newest} LIMIT ${size}) AS sized
            WINDOW soFar AS (ORDER BY id DESC ROWS UNBOUNDED PRECEDING)
          ) AS summed WHERE calls = ${size} OR bytes > ${WINDOW_BYTES} ORDER BY id DESC LIMIT 1`
      : Prisma.sql`SELECT id ${newest} OFFSET ${size - 1} LIMIT 1`,
  );
  return end?.id ?? null;
}
