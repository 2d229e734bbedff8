import type { CallsQuery } from "@/lib/core/schema/call";
import type { Tx } from "@/lib/server/db/database";
import { Prisma } from "@/lib/server/db/generated/client";
import { firstIdAt } from "./call-ids";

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
  "unknown_tool",
  "decided",
];

export function laneOf({ session_id, status, decision, only, tool }: CallsQuery, now: Date): Lane {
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
  if (
    isWithin("pending", "denied") ||
    decision?.includes("ALLOW") === false ||
    NEVER_ALLOWED.includes(only)
  ) {
    return { sql: Prisma.sql`decision <> 'ALLOW'`, where: { decision: { not: "ALLOW" } } };
  }
  if (isWithin("cancelled")) return { sql: Prisma.sql`status = 'cancelled'`, where: {} };
  return { sql: tool ? Prisma.sql`tool = ${tool}` : Prisma.sql`true`, where: {} };
}

/** The id that ends a window of the lane's newest `size` calls below `before`; null if the lane ends first. */
export async function windowEnd(
  tx: Tx,
  { from, to, q }: CallsQuery,
  { lane, before, size }: { lane: Lane; before: string | undefined; size: number },
): Promise<string | null> {
  const conditions = [
    lane.sql,
    before && Prisma.sql`id < ${before}::uuid`,
    from && Prisma.sql`id >= ${firstIdAt(from)}::uuid`,
    to && Prisma.sql`id < ${firstIdAt(to)}::uuid`,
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
