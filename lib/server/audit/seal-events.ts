import { digest, packHashes } from "@/lib/core/audit/seal-format";
import { signSeal } from "@/lib/server/signing/audit-key";
import type { Runtime } from "@/lib/server/store/runtime";
import { settledEventId } from "@/lib/server/store/settled-event-id";
import { readRange } from "./read-events";

/** Requests wait while a batch is hashed, so it stays short. */
const BATCH = 400;
const BATCHES_A_TICK = 60;

interface Head {
  number: number;
  last_id: string;
  reached_at: Date;
  lag_ms: number;
  token: string;
}

/** Returns whether to go on. No connection is held meanwhile: a replica that was quicker has taken the number. */
async function sealBatch({ db: { pool }, secret, control }: Runtime, upTo: bigint): Promise<boolean> {
  const { rows } = await pool.query<Head>(
    "SELECT number, last_id::text, reached_at, lag_ms, token FROM audit_seals ORDER BY number DESC LIMIT 1",
  );
  const [head] = rows;
  const events = await readRange(pool, { after: BigInt(head?.last_id ?? 0), upTo, limit: BATCH });
  const [first, last] = [events[0], events.at(-1)];
  if (!first || !last) return false;

  const hashes = packHashes(events);
  const number = (head?.number ?? 0) + 1;
  const token = signSeal(secret, {
    number,
    previous: head ? digest(head.token) : null,
    first_id: first.id,
    last_id: last.id,
    digest: digest(hashes),
    sealed_at: new Date().toISOString(),
  });
  const times = events.map(({ at }) => Date.parse(at)).filter(Number.isFinite);
  const reached = head?.reached_at.getTime() ?? 0;
  const lagMs = Math.max(head?.lag_ms ?? 0, reached - Math.min(...times));
  // A replaced secret's signing keys are gone, so it adds no seal even if that happened a moment ago.
  const signingKey = control.cached.signingKeys[0]?.id;
  const { rowCount } = await pool.query(
    `INSERT INTO audit_seals (number, last_id, reached_at, lag_ms, token, hashes)
     SELECT $1, $2, $3, $4, $5, $6 FROM signing_keys WHERE id = $7
     ON CONFLICT (number) DO NOTHING`,
    [number, last.id, new Date(Math.max(reached, ...times)), lagMs, token, hashes, signingKey],
  );
  return rowCount === 1 && events.length === BATCH;
}

/** Adds the events that have settled to the chain. Not a step: it takes no lock that a kill switch waits for. */
export async function sealEvents(runtime: Runtime): Promise<void> {
  const { pool } = runtime.db;
  const { rows } = await pool.query(`
    SELECT (SELECT max(id) FROM audit_events)
      > coalesce((SELECT last_id FROM audit_seals ORDER BY number DESC LIMIT 1), 0) AS behind`);
  if (!rows[0].behind) return;
  await runtime.control.fresh();
  const upTo = await settledEventId(runtime);
  for (let batch = 0; batch < BATCHES_A_TICK; batch++) {
    if (!(await sealBatch(runtime, upTo))) return;
  }
}
