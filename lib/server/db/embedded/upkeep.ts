import type pg from "pg";
import { log } from "@/lib/server/log";

const INTERVAL_MS = 5_000;
/** Bounds the log's size, the pause that a checkpoint makes, and the replay after a crash. */
const CHECKPOINT_AFTER_BYTES = 32 * 1024 * 1024;

/** Autovacuum's own rules: a share of the table has changed, or its transaction ids are getting old. */
const CHORES = `
  SELECT chore || c.oid::regclass::text AS statement
  FROM pg_class c, LATERAL (VALUES
    ('VACUUM ', pg_stat_get_dead_tuples(c.oid) > 1000 + 0.2 * c.reltuples OR age(c.relfrozenxid) > 200000000),
    ('ANALYZE ', c.relkind = 'r' AND pg_stat_get_mod_since_analyze(c.oid) > 1000 + 0.2 * c.reltuples)
  ) AS chores(chore, is_due)
  WHERE c.relkind IN ('r', 't') AND is_due`;

const CHECKPOINT_IS_DUE = `
  SELECT 1 FROM pg_control_checkpoint() WHERE pg_current_wal_insert_lsn() - redo_lsn > ${CHECKPOINT_AFTER_BYTES}`;

/** PGlite has no background workers, so nothing else vacuums it or trims its log. */
export async function runUpkeep(pool: pg.Pool): Promise<void> {
  for (const { statement } of (await pool.query<{ statement: string }>(CHORES)).rows)
    await pool.query(statement);
  if ((await pool.query(CHECKPOINT_IS_DUE)).rowCount) await pool.query("CHECKPOINT");
}

/** Returns a function that stops the schedule and waits for a run that is under way. */
export function scheduleUpkeep(pool: pg.Pool): () => Promise<void> {
  let running: Promise<void> | undefined;
  const timer = setInterval(() => {
    running ??= runUpkeep(pool)
      .catch((error: unknown) => log.error({ error }, "database upkeep failed"))
      .finally(() => {
        running = undefined;
      });
  }, INTERVAL_MS).unref();
  return async () => {
    clearInterval(timer);
    await running;
  };
}
