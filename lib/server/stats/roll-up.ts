import { Prisma } from "@/lib/server/db/generated/client";
import type { Runtime } from "@/lib/server/store/runtime";
import { settledEventId } from "@/lib/server/store/settled-event-id";
import { countEvents, SPANS } from "./count-events";

/** Small, since the embedded database has one connection and submits wait behind a batch. */
const BATCH = 2000n;
const BATCHES_A_TICK = 50;

/** Moves the watermark and adds the events in one statement. It gives no row if another replica has moved it first. */
export function addEvents(after: bigint, upTo: bigint): Prisma.Sql {
  return Prisma.sql`
    WITH moved AS (
      INSERT INTO stat_watermark VALUES (1, ${upTo}::bigint)
      ON CONFLICT (id) DO UPDATE SET event_id = excluded.event_id WHERE stat_watermark.event_id = ${after}::bigint
      RETURNING id
    ), batch AS (
      SELECT * FROM (${countEvents(Prisma.sql`${after}::bigint`, Prisma.sql`${upTo}::bigint`)}) AS counted
      WHERE EXISTS (SELECT FROM moved)
    ), by_span AS (
      INSERT INTO stat_hours (span, hour, agent, tool, figure, label, amount)
      SELECT span, hour - hour % span, agent, tool, figure, label, sum(amount)
      FROM batch, unnest(${[...SPANS]}::int[]) AS span GROUP BY 1, 2, 3, 4, 5, 6 ORDER BY 1, 2
      ON CONFLICT (span, hour, agent, tool, figure, label) DO UPDATE SET amount = stat_hours.amount + excluded.amount
    ), all_time AS (
      INSERT INTO stat_totals (agent, tool, figure, label, amount)
      SELECT agent, tool, figure, label, sum(amount) FROM batch GROUP BY 1, 2, 3, 4
      ON CONFLICT (agent, tool, figure, label) DO UPDATE SET amount = stat_totals.amount + excluded.amount
    )
    SELECT id FROM moved`;
}

export async function rollUp(runtime: Runtime): Promise<void> {
  const { prisma } = runtime.db;
  let after = (await prisma.statWatermark.findFirst())?.eventId ?? 0n;
  // Settling takes a lock, which an idle installation is spared.
  if (!(await prisma.auditEvent.findFirst({ where: { id: { gt: after } }, select: { id: true } }))) return;
  const settled = await settledEventId(runtime);
  for (let batch = 0; batch < BATCHES_A_TICK && after < settled && !runtime.notices.draining; batch++) {
    const upTo = after + BATCH < settled ? after + BATCH : settled;
    if ((await prisma.$queryRaw<unknown[]>(addEvents(after, upTo))).length === 0) return;
    after = upTo;
  }
}
