import { isPattern } from "@/lib/core/policy/tool-patterns";
import type { CallsQuery } from "@/lib/core/schema/call";
import type { PersonActor } from "@/lib/server/actors/actor";
import type { Tx } from "@/lib/server/db/database";
import { Prisma } from "@/lib/server/db/generated/client";
import { firstIdAt } from "@/lib/server/store/call-ids";
import { newestReadableSql } from "./need-to-know";

/** Windows grow, so that a common filter costs one small window. */
const FIRST_WINDOW = 1000;
const LARGEST_WINDOW = 16_000;

/** Calls that an index holds, and that include every match of a query. Both forms say the same. */
export interface Lane {
  sql: Prisma.Sql;
  where: Prisma.CallWhereInput;
  /** Holds one session's calls or open ones, so it does not grow with the history. */
  isShort?: boolean;
  /** Holds every call. */
  isWhole?: boolean;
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
  if (tool && !isPattern(tool)) return { sql: Prisma.sql`tool = ${tool}`, where: {} };
  return { sql: Prisma.sql`true`, where: {}, isWhole: true };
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

/** Where the calls of a query lie. */
export interface Scope {
  lane: Lane;
  ids: IdRange;
  /** Set if need to know confines the reader to their own calls. */
  person: PersonActor | null;
  /** Some of the query's other filters, which spare a search from handing over matches that they would drop. */
  narrowing: Prisma.Sql;
}

/** Some calls, newest first. `where` is null if none is worth reading, and `end` is unset after the last. */
export interface Window {
  where: Prisma.CallWhereInput | null;
  /** The next window lies below this id. */
  end: string | undefined;
}

/** A query for the ids of the scope's newest calls below `before`. */
export function newestIds(
  { lane, ids, person }: Scope,
  before: string | undefined,
  size: number,
): Prisma.Sql {
  const [lt] = [before, ids.lt].filter(Boolean).sort();
  if (person && !lane.isShort) return newestReadableSql(person, { size, gte: ids.gte, lt });
  const conditions = [
    lane.sql,
    ids.gte && Prisma.sql`id >= ${ids.gte}::uuid`,
    lt && Prisma.sql`id < ${lt}::uuid`,
  ].filter(Boolean);
  return Prisma.sql`SELECT id FROM calls WHERE ${Prisma.join(conditions, " AND ")} ORDER BY id DESC LIMIT ${size}`;
}

/** Goes back through the scope, so that no statement grows with the history. The first window can fill a page of `least`. */
export async function* windows(
  tx: Tx,
  scope: Scope,
  before: string | undefined,
  least: number,
): AsyncGenerator<Window> {
  let size = scope.person ? 2 * least : Math.max(FIRST_WINDOW, least);
  do {
    const rows = await tx.$queryRaw<{ id: string }[]>`
      SELECT id FROM (${newestIds(scope, before, size)}) AS newest ORDER BY id DESC OFFSET ${scope.person ? 0 : size - 1}`;
    const end = rows[scope.person ? size - 1 : 0]?.id;
    // A person's calls may lie far apart, so a range would hold many others.
    const id = scope.person ? { in: rows.map((row) => row.id) } : { lt: before, gte: end };
    yield { where: { id }, end };
    [before, size] = [end, Math.min(size * 4, LARGEST_WINDOW)];
  } while (before);
}
