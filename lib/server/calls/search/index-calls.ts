// The index follows the audit log, whose settled ids miss no call, however late it commits.
import { validate as isUuid } from "uuid";
import { AppError } from "@/lib/core/errors";
import type { Tx } from "@/lib/server/db/database";
import { perReplica, type Runtime } from "@/lib/server/store/runtime";
import { settledEventId } from "@/lib/server/store/settled-event-id";
import { collectBlock, markStale } from "./blocks";
import { textsOf } from "./call-texts";

const EVENTS_A_PASS = 2000;
/** Small, since submits wait for the serving thread and for the embedded database's one connection. */
const BATCH = { calls: 250, bytes: 500_000 };
const LONGEST_WAIT_MS = 10_000;

/** The pass under way, which the job and all searches share, and the watermark up to which blocks are collected. */
const indexing = perReplica(
  "pass of the search index",
  (): { pass?: Promise<void>; collected?: bigint } => ({}),
);

async function watermark({ db }: Runtime): Promise<bigint> {
  return (await db.prisma.searchWatermark.findFirstOrThrow()).eventId;
}

/** Makes replicas take turns to write the index. */
async function lockWatermark(tx: Tx): Promise<bigint> {
  const [row] = await tx.$queryRaw<
    { id: string }[]
  >`SELECT event_id::text AS id FROM search_watermark FOR UPDATE`;
  return BigInt(row?.id ?? 0);
}

/** The calls whose text these events may have changed. There is always a batch, if only an empty one. */
async function changedCalls({ db: { pool } }: Runtime, after: bigint, upTo: bigint): Promise<string[][]> {
  const events = await pool.query<{ action: string; id: string }>(
    `SELECT action, resource_id AS id FROM audit_events
     WHERE id > $1 AND id <= $2 AND action IN ('call.submitted', 'call.edited', 'session.erased')`,
    [after, upTo],
  );
  const { calls = [], roots = [] } = Object.groupBy(
    events.rows.filter(({ id }) => isUuid(id)),
    ({ action }) => (action === "session.erased" ? "roots" : "calls"),
  );
  const { rows } = await pool.query<{ id: string; bytes: number }>(
    `SELECT id, (SELECT octet_length(args_json) FROM calls WHERE id = changed.id) AS bytes FROM (
       SELECT unnest($1::uuid[]) UNION
       SELECT id FROM calls WHERE session_id = ANY(ARRAY(SELECT id FROM sessions WHERE root_id = ANY($2::uuid[])))
     ) AS changed(id) ORDER BY id`,
    [calls, roots].map((some) => some.map(({ id }) => id)),
  );
  let [batch, bytes]: [string[], number] = [[], 0];
  const batches = [batch];
  for (const row of rows) {
    if (batch.length >= BATCH.calls || bytes >= BATCH.bytes) {
      [batch, bytes] = [[], 0];
      batches.push(batch);
    }
    batch.push(row.id);
    bytes += row.bytes;
  }
  return batches;
}

async function storeTexts(tx: Tx, texts: Map<string, string>): Promise<void> {
  const ids = [...texts.keys()];
  await tx.$executeRaw`
    INSERT INTO call_texts (call_id, text)
    SELECT * FROM unnest(string_to_array(${ids.join()}, ',')::uuid[], string_to_array(${[...texts.values()].join()}, ','))
    ON CONFLICT (call_id) DO UPDATE SET text = excluded.text`;
  await markStale(tx, ids);
}

async function indexSome(runtime: Runtime, after: bigint, settled: bigint): Promise<void> {
  const { prisma } = runtime.db;
  const [last] = await prisma.$queryRaw<{ id: string }[]>`
    SELECT id::text FROM audit_events WHERE id > ${after}::bigint ORDER BY audit_events.id OFFSET ${EVENTS_A_PASS} LIMIT 1`;
  const upTo = last && BigInt(last.id) < settled ? BigInt(last.id) : settled;
  const batches = await changedCalls(runtime, after, upTo);
  for (const ids of batches) {
    const texts = ids.length > 0 ? await textsOf(runtime, ids) : undefined;
    const isOurs = await prisma.$transaction(async (tx) => {
      // Another replica has been through these events, and may have read a later state of the calls.
      if ((await lockWatermark(tx)) !== after) return false;
      if (texts) await storeTexts(tx, texts);
      if (ids === batches.at(-1)) await tx.searchWatermark.updateMany({ data: { eventId: upTo } });
      return true;
    });
    if (!isOurs || runtime.notices.draining) return;
  }
}

async function collectBlocks(runtime: Runtime): Promise<void> {
  const [state, reached] = [indexing(runtime), await watermark(runtime)];
  if (state.collected === reached) return;
  const collect = (tx: Tx): Promise<boolean> => lockWatermark(tx).then(() => collectBlock(tx));
  while (!runtime.notices.draining && (await runtime.db.prisma.$transaction(collect)));
  state.collected = reached;
}

/** Returns whether the texts of all calls so far are stored. `afterPass` may call it off by returning false. */
async function catchUp(runtime: Runtime, afterPass: () => Promise<boolean>): Promise<boolean> {
  let after = await watermark(runtime);
  // Settling takes a lock, which an idle installation is spared.
  const { rowCount } = await runtime.db.pool.query(
    "SELECT FROM audit_events WHERE id > $1 ORDER BY id LIMIT 1",
    [after],
  );
  const settled = rowCount ? await settledEventId(runtime) : after;
  const state = indexing(runtime);
  while (after < settled) {
    state.pass ??= indexSome(runtime, after, settled).finally(() => {
      state.pass = undefined;
    });
    await state.pass;
    after = await watermark(runtime);
    if (!(await afterPass()) || runtime.notices.draining) break;
  }
  return after >= settled;
}

/** The job. */
export async function indexCalls(runtime: Runtime): Promise<void> {
  await catchUp(runtime, () => collectBlocks(runtime).then(() => true));
  // A search may have stored the texts first.
  await collectBlocks(runtime);
}

/** A search first stores the texts that the job has yet to reach, so that its answer is whole. */
export async function completeIndex(runtime: Runtime): Promise<void> {
  const deadline = performance.now() + LONGEST_WAIT_MS;
  if (await catchUp(runtime, async () => performance.now() < deadline)) return;
  throw new AppError(
    "unavailable",
    "Stored calls are still being indexed for search. Try again in a minute.",
  );
}
