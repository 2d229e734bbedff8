import { AppError } from "@/lib/core/errors";
import { whyNotStored } from "@/lib/server/db/is-unavailable";
import { perReplica, type Runtime } from "./runtime";

/** How long the result of a trial write stands. */
const TRIAL_STANDS_MS = 1_000;
/** How long a request's refused write stands. It shows what no trial can, such as a quota on one table. */
const REFUSAL_STANDS_MS = 3_000;

/**
 * One transaction that needs what a decision needs, and leaves nothing behind. On a full disk an update in place
 * still works, so the SELECT spills half a megabyte to a temporary file beside the tables, unless the server forbids
 * those. The inserts need a writable database and unlocked tables. The update needs a commit, which waits for the
 * log and any synchronous standby; it is last, since a kill switch waits for that row.
 */
const TRIAL_WRITE = `
  SET LOCAL lock_timeout = '1s';
  SET LOCAL work_mem = '64kB';
  SET LOCAL temp_tablespaces = '';
  SELECT count(*) FROM unnest(array_fill(repeat('x', 8000), ARRAY[64]))
    WHERE pg_size_bytes(current_setting('temp_file_limit')) NOT BETWEEN 0 AND 1048576;
  INSERT INTO calls (id) SELECT NULL WHERE false;
  INSERT INTO audit_events (action) SELECT NULL WHERE false;
  UPDATE control SET epoch = epoch`;

interface Checks {
  read?: Promise<unknown>;
  trial?: { result: Promise<unknown>; standsUntil: number };
  refusal?: { error: unknown; standsUntil: number };
}

const checksOf = perReplica("health checks", (): Checks => ({}));

/**
 * Rejects unless the database answers. Anyone may ask, so checks that overlap share one query, and leave the
 * kill switch its connection.
 */
export function probe(runtime: Runtime): Promise<unknown> {
  const checks = checksOf(runtime);
  checks.read ??= runtime.control.fresh().finally(() => {
    checks.read = undefined;
  });
  return checks.read;
}

/** Rejects unless a decision could be stored and announced now. However many ask, it writes once a second. */
export async function checkHealth(runtime: Runtime): Promise<void> {
  await probe(runtime);
  const fault = runtime.db.fault?.();
  if (fault) throw new AppError("unavailable", fault, { retryAfterSeconds: 1 });
  const checks = checksOf(runtime);
  if (checks.refusal && checks.refusal.standsUntil > performance.now()) throw checks.refusal.error;
  if (!checks.trial || checks.trial.standsUntil <= performance.now()) {
    const trial: NonNullable<Checks["trial"]> = {
      standsUntil: Infinity,
      result: runtime.db.pool.query(TRIAL_WRITE).finally(() => {
        trial.standsUntil = performance.now() + TRIAL_STANDS_MS;
      }),
    };
    checks.trial = trial;
  }
  await checks.trial.result;
}

/** Lets health learn from a request that failed. */
export function noteFailure(runtime: Runtime, error: unknown): void {
  if (!whyNotStored(error)) return;
  checksOf(runtime).refusal = { error, standsUntil: performance.now() + REFUSAL_STANDS_MS };
}
