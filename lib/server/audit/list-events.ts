import { setImmediate as yieldToRequests } from "node:timers/promises";
import { validate as isUuid } from "uuid";
import { isPattern } from "@/lib/core/policy/tool-patterns";
import type { AuditEvent, AuditFilters, AuditQuery } from "@/lib/core/schema/audit";
import { decisionsOf } from "@/lib/core/schema/call";
import type { Page } from "@/lib/core/schema/common";
import { likeTool } from "@/lib/server/db/like";
import { toPage } from "@/lib/server/store/page";
import type { Runtime } from "@/lib/server/store/runtime";
import { settledEventId } from "@/lib/server/store/settled-event-id";
import { readEvents } from "./read-events";

/** Events have no index but their id, so one query looks at this many ids, and one page makes this many queries. */
const WINDOW = 10_000n;
const WINDOWS_A_PAGE = 20;
const DAY_MS = 86_400_000;

/** Both ends are included. */
interface Range {
  low: bigint;
  high: bigint;
}

function period({ from, to }: AuditFilters): { from?: Date; to?: Date } {
  return {
    from: from ? new Date(from) : undefined,
    to: to ? new Date(Date.parse(to) + (to.includes("T") ? 0 : DAY_MS - 1)) : undefined,
  };
}

/**
 * The ids that the period can hold, by the seals' times. The seals say nothing of later events, which lie in the
 * past if the clock has just stepped back, so the range ends early only if those are few and none is in it.
 */
async function findRange(runtime: Runtime, filters: AuditFilters, cursor?: string): Promise<Range> {
  const { from, to } = period(filters);
  const range = { low: 1n, high: await settledEventId(runtime) };
  if (from || to) {
    const { rows } = await runtime.db.pool.query<{ before: string | null; last: string | null }>(
      `WITH head AS (SELECT last_id, lag_ms FROM audit_seals ORDER BY number DESC LIMIT 1),
        unsealed AS (SELECT at FROM audit_events WHERE id > (SELECT last_id FROM head) ORDER BY id LIMIT ${WINDOW})
       SELECT
        (SELECT last_id::text FROM audit_seals WHERE reached_at < $1 ORDER BY reached_at DESC LIMIT 1) AS before,
        (SELECT last_id::text FROM audit_seals
         WHERE reached_at > $2::timestamptz + (SELECT lag_ms FROM head) * interval '1 millisecond'
           AND (SELECT count(*) < ${WINDOW} AND count(*) FILTER (WHERE at <= $2) = 0 FROM unsealed)
         ORDER BY reached_at LIMIT 1) AS last`,
      [from, to],
    );
    const { before, last } = rows[0] ?? {};
    if (before) range.low = BigInt(before) + 1n;
    if (last && BigInt(last) < range.high) range.high = BigInt(last);
  }
  if (cursor === undefined) return range;
  const seen = BigInt(cursor);
  if (filters.order === "oldest" && seen >= range.low) range.low = seen + 1n;
  if (filters.order === "newest" && seen <= range.high) range.high = seen - 1n;
  return range;
}

function conditions(filters: AuditFilters): { sql: string; values: unknown[] } {
  const { from, to } = period(filters);
  const id = (text?: string): string | undefined => (text && isUuid(text) ? text.toLowerCase() : text);
  const tool = JSON.stringify(filters.tool);
  const given = Object.entries({
    "(action = ? OR starts_with(action, ? || '.'))": filters.action?.toLowerCase(),
    "? IN (actor_id, actor_type)": id(filters.actor),
    "?::text[] && ARRAY[lower(result), lower(split_part(result, '_', 1))]": filters.result
      ?.toLowerCase()
      .split(/\s*,\s*/),
    // As text, which is quicker than parsing and cannot fail on a row that was tampered with.
    "strpos(details_json, '\"agent\":' || ?) > 0": JSON.stringify(filters.agent),
    "strpos(details_json, '\"tool\":' || ?) > 0": tool && !isPattern(tool) ? tool : undefined,
    'substring(details_json FROM \'"tool":("([^"\\\\]|\\\\.)*")\') LIKE ?':
      tool && isPattern(tool) ? likeTool(tool) : undefined,
    "details_json LIKE ANY(?::text[])":
      filters.would && decisionsOf(filters.would).map((would) => `%"would":"${would}"%`),
    "resource_id = ?": id(filters.resource),
    "session_id = ?": filters.session,
    "at >= ?": from,
    "at <= ?": to,
  }).filter(([, value]) => value !== undefined);
  return {
    sql: given.map(([sql], index) => ` AND ${sql.replaceAll("?", () => `$${index + 4}`)}`).join(""),
    values: given.map(([, value]) => value),
  };
}

export interface Stretch {
  events: AuditEvent[];
  /** The last id that was looked at, or null at the end. */
  reached: bigint | null;
}

/** Walks the log in short queries, none of which holds a connection or much memory for long. */
export async function* scanEvents(
  runtime: Runtime,
  filters: AuditFilters,
  { cursor, limit }: { cursor?: string; limit: number },
): AsyncGenerator<Stretch> {
  const { pool } = runtime.db;
  const newest = filters.order === "newest";
  const { sql, values } = conditions(filters);
  const inOrder = `ORDER BY id ${newest ? "DESC" : "ASC"}`;
  let { low, high } = await findRange(runtime, filters, cursor);
  while (low <= high) {
    // Ids have gaps, which must not cost a query for each window in them.
    const next = await pool.query(
      `SELECT id FROM audit_events WHERE id BETWEEN $1 AND $2 ${inOrder} LIMIT 1`,
      [low, high],
    );
    if (!next.rows[0]) return;
    const start = BigInt(next.rows[0].id);
    const window = newest
      ? { high: start, low: start - low < WINDOW ? low : start - WINDOW + 1n }
      : { low: start, high: high - start < WINDOW ? high : start + WINDOW - 1n };
    const events = await readEvents(pool, `WHERE id BETWEEN $1 AND $2${sql} ${inOrder} LIMIT $3`, [
      window.low,
      window.high,
      limit,
      ...values,
    ]);
    const lastOfFull = events[limit - 1];
    const reached = lastOfFull ? BigInt(lastOfFull.id) : window[newest ? "low" : "high"];
    if (newest) high = reached - 1n;
    else low = reached + 1n;
    yield { events, reached: low <= high ? reached : null };
    await yieldToRequests();
  }
}

/** A rare filter may give a short or empty page with a cursor. */
export async function listEvents(runtime: Runtime, query: AuditQuery): Promise<Page<AuditEvent>> {
  const found: AuditEvent[] = [];
  let windows = 0;
  for await (const { events, reached } of scanEvents(runtime, query, { ...query, limit: query.limit + 1 })) {
    found.push(...events);
    if (found.length > query.limit) break;
    if (++windows === WINDOWS_A_PAGE && reached !== null)
      return { data: found, next_cursor: String(reached) };
  }
  return toPage(found, query.limit);
}
