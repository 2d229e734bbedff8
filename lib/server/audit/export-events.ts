import { setImmediate as yieldToRequests } from "node:timers/promises";
import { eventLine, sealLine } from "@/lib/core/audit/seal-format";
import { BYTE_ORDER_MARK, writeRows } from "@/lib/core/egress/list/spreadsheet";
import type { AuditChainQuery, AuditEvent, AuditExportQuery } from "@/lib/core/schema/audit";
import { signNames } from "@/lib/server/signing/audit-key";
import type { Runtime } from "@/lib/server/store/runtime";
import { scanEvents } from "./list-events";
import { readRange } from "./read-events";
import { auditNames } from "./status";

const EVENTS_A_QUERY = 1000;
const SEALS_A_QUERY = 200;
/** Below any id, so that a row slipped in ahead of the first is exported too. */
const BEFORE_ALL = -(2n ** 63n);

/** Today's names for the ids in an event. `to` is the person to whom a call was passed. */
type NamedEvent = AuditEvent & { names: Record<"actor" | "resource" | "to", string | null> };

const COLUMNS: Record<string, (event: NamedEvent) => string | number | null> = {
  id: (event) => Number(event.id),
  at: (event) => event.at,
  actor_type: (event) => event.actor.type,
  actor_id: (event) => event.actor.id,
  action: (event) => event.action,
  resource_type: (event) => event.resource.type,
  resource_id: (event) => event.resource.id,
  result: (event) => event.result,
  session_id: (event) => event.session_id,
  policy_version: (event) => event.policy_version,
  details: (event) => JSON.stringify(event.details),
  would: ({ details: { would } }) => (typeof would === "string" ? would : null),
  actor_name: ({ names }) => names.actor,
  resource_name: ({ names }) => names.resource,
  to_name: ({ names }) => names.to,
};

/** The events that match, without seals. */
export async function* exportEvents(runtime: Runtime, query: AuditExportQuery): AsyncGenerator<string> {
  const cells = Object.values(COLUMNS);
  const names = new Map<unknown, string>((await auditNames(runtime)).map(({ id, name }) => [id, name]));
  const nameOf = (id: unknown): string | null => names.get(id) ?? null;
  const named = (event: AuditEvent): NamedEvent => ({
    ...event,
    names: {
      actor: nameOf(event.actor.id),
      resource: nameOf(event.resource.id),
      to: nameOf(event.details?.to),
    },
  });
  if (query.format === "csv") yield BYTE_ORDER_MARK + writeRows([Object.keys(COLUMNS)]);
  for await (const { events } of scanEvents(runtime, query, { limit: EVENTS_A_QUERY })) {
    if (events.length === 0) continue;
    yield query.format === "csv"
      ? writeRows(events.map(named).map((event) => cells.map((cell) => cell(event))))
      : `${events.map(named).map(eventLine).join("\n")}\n`;
  }
}

/** Each seal, then the rows that the table holds in its range now, up to the seal that is newest at the start. */
export async function* exportChain(runtime: Runtime, query: AuditChainQuery): AsyncGenerator<string> {
  const { pool, prisma } = runtime.db;
  const newest = (await prisma.auditSeal.aggregate({ _max: { number: true } }))._max.number ?? 0;
  if (query.names) {
    const names = await auditNames(runtime);
    yield `${JSON.stringify({ names, signature: signNames(runtime.secret, names) })}\n`;
  }
  let [number, after] = [0, BEFORE_ALL];
  while (true) {
    const { rows: seals } = await pool.query<{
      number: number;
      last_id: string;
      token: string;
      hashes: Buffer;
    }>(
      "SELECT number, last_id, token, hashes FROM audit_seals WHERE number > $1 AND number <= $2 ORDER BY number LIMIT $3",
      [number, newest, SEALS_A_QUERY],
    );
    const last = seals.at(-1);
    if (!last) return;
    let covered = after;
    const sealsUpTo = (id: bigint): string => {
      let lines = "";
      while (covered < id) {
        const seal = seals.shift();
        if (!seal) break;
        lines += `${sealLine(seal.token, Buffer.from(seal.hashes))}\n`;
        covered = BigInt(seal.last_id);
      }
      return lines;
    };
    const upTo = BigInt(last.last_id);
    while (after < upTo) {
      const events = await readRange(pool, { after, upTo, limit: EVENTS_A_QUERY });
      yield events.map((event) => `${sealsUpTo(BigInt(event.id))}${eventLine(event)}\n`).join("");
      after = BigInt(events[EVENTS_A_QUERY - 1]?.id ?? upTo);
      await yieldToRequests();
    }
    // Those whose events are all gone.
    yield sealsUpTo(-BEFORE_ALL);
    number = last.number;
  }
}
