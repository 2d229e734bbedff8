// One entry for each delivery, rewritten by each attempt. It keeps ids and codes, and none of a call's content.
import type { DeliveriesQuery, DeliveryStatus, LoggedDelivery } from "@/lib/core/schema/notify";
import type { Tx } from "@/lib/server/db/database";
import type { Delivery } from "@/lib/server/db/generated/client";
import type { Runtime } from "@/lib/server/store/runtime";
import type { Failure } from "./failure";

export const TEST = "test";

/** Of each target, so many failures and so many other entries. */
const KEPT = 200;

export interface Attempt {
  delivery: Delivery;
  status: DeliveryStatus;
  error?: string;
  sentTo?: string;
}

/** A kill switch's reason is free text, and is neither sent nor logged. */
export function sendableData({ event, dataJson }: Pick<Delivery, "event" | "dataJson">): string {
  return event.startsWith("kill_switch.") ? JSON.stringify({ scope: JSON.parse(dataJson).scope }) : dataJson;
}

/** Returns the ids of those that had been given up before. */
export async function logAttempts(tx: Tx, attempts: Attempt[], triedAt: Date): Promise<Set<bigint>> {
  const where = { id: { in: attempts.map(({ delivery }) => delivery.id) } };
  const failed = await tx.deliveryLog.findMany({
    where: { ...where, status: "failed" },
    select: { id: true },
  });
  await tx.deliveryLog.deleteMany({ where });
  await tx.deliveryLog.createMany({
    data: attempts.map(({ delivery: { dueAt: _, ...delivery }, ...outcome }) => ({
      ...delivery,
      ...outcome,
      dataJson: sendableData(delivery),
      attempts: delivery.attempts + 1,
      triedAt,
    })),
  });
  return new Set(failed.map(({ id }) => id));
}

/** For deliveries that need no message after all. Those that were never tried have no entry. */
export async function logNeedless(tx: Tx, ids: bigint[]): Promise<void> {
  if (ids.length > 0)
    await tx.$executeRaw`UPDATE delivery_log SET status = 'skipped' WHERE id = ANY(${ids.map(String)}::bigint[])`;
}

export async function hasFailures(tx: Tx, targetId: string): Promise<boolean> {
  const where = { targetId, status: "failed", event: { not: TEST } };
  return (await tx.deliveryLog.findFirst({ where, select: { id: true } })) !== null;
}

export async function logTest(
  tx: Tx,
  targetId: string,
  failure: Failure | undefined,
  at: Date,
): Promise<void> {
  await tx.$executeRaw`
    INSERT INTO delivery_log (id, target_id, event, subject, data_json, at, status, error, attempts, tried_at)
    VALUES (nextval(pg_get_serial_sequence('deliveries', 'id')), ${targetId}::uuid, ${TEST}, ${TEST}, '{}', ${at},
      ${failure ? "failed" : "delivered"}, ${failure?.error ?? null}, 1, ${at})`;
}

export async function listDeliveries(
  { db }: Runtime,
  { status, limit }: DeliveriesQuery,
): Promise<LoggedDelivery[]> {
  const { deliveryLog, delivery, notifyTarget } = db.prisma;
  const entries = await deliveryLog.findMany({
    where: { status },
    orderBy: [{ triedAt: "desc" }, { id: "desc" }],
    take: limit,
  });
  const queued = await delivery.findMany({
    where: { id: { in: entries.map(({ id }) => id) } },
    select: { id: true },
  });
  const queuedIds = new Set(queued.map(({ id }) => id));
  const webhooks = await notifyTarget.findMany({ where: { kind: "webhook" }, select: { id: true } });
  return entries.map(({ id, targetId, event, subject, ...entry }) => {
    const isFailed = entry.status === "failed";
    return {
      id: String(id),
      webhook_id: webhooks.some((webhook) => webhook.id === targetId) ? targetId : null,
      event,
      call_id: event.startsWith("call.") ? subject : null,
      sent_to: entry.sentTo,
      status: isFailed && queuedIds.has(id) ? "retrying" : (entry.status as DeliveryStatus),
      error: entry.error,
      attempts: entry.attempts,
      tried_at: entry.triedAt.toISOString(),
      can_retry: event !== TEST && (isFailed ? !queuedIds.has(id) : entry.status === "retrying"),
    };
  });
}

/** The entries of calls that still wait stay, since they say what a target has missed. */
export async function pruneLog({ db }: Runtime): Promise<void> {
  await db.prisma.$executeRaw`
    DELETE FROM delivery_log WHERE id IN (
      SELECT id FROM (
        SELECT id, subject, row_number() OVER (PARTITION BY target_id, status = 'failed' ORDER BY tried_at DESC, id DESC) AS place
        FROM delivery_log) AS ranked
      WHERE place > ${KEPT} AND subject NOT IN (SELECT id::text FROM calls WHERE status = 'pending'))`;
}
