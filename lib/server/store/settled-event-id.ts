import type { Runtime } from "./runtime";

/** Ids are drawn before commit, so a reader stops at this one, below which no event can still appear. */
export async function settledEventId(runtime: Runtime): Promise<bigint> {
  const { rows } = await runtime.db.pool.query<{ id: string }>("SELECT settled_event_id()::text AS id");
  return BigInt(rows[0]?.id ?? 0);
}
