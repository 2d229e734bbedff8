import { randomUUID } from "node:crypto";
import { SYSTEM } from "@/lib/server/actors/actor";
import type { Tx } from "@/lib/server/db/database";
import { type Delivery, type NotifyTarget, Prisma } from "@/lib/server/db/generated/client";
import { log } from "@/lib/server/log";
import { commit } from "@/lib/server/store/commit";
import type { Runtime } from "@/lib/server/store/runtime";
import { type Attempt, hasFailures, logAttempts, logNeedless } from "./delivery-log";
import { type Failure, SEND_TIMEOUT_MS } from "./failure";

/** Queued for later when a call is posted to Slack. It holds up nothing behind it. */
export const REMINDER = "call.expiring";

/** A round's messages go out together, and each takes two requests at most. */
const LEASE_MS = 3 * SEND_TIMEOUT_MS;
const GIVE_UP_AFTER_MS = 24 * 3_600_000;
/** After a round in which all failed, so that a long queue does not hammer a receiver that is down. */
const REST_MS = 1000;

/** One request, and the deliveries that it stood for. */
export interface SendResult {
  deliveries: Delivery[];
  failure: Failure | undefined;
  /** Where in Slack, for the log. */
  sentTo?: string;
}

/** Deliveries that it does not mention stay due. */
export interface Round {
  results: SendResult[];
  /** Those that turned out to need no message. */
  needless?: Delivery[];
}

export interface Sender {
  batchSize: number;
  /** The gap after a round that made a request. */
  paceMs: number;
  longestBackoffMs: number;
  send(runtime: Runtime, target: NotifyTarget, due: Delivery[], signal: AbortSignal): Promise<Round>;
}

/** Leases and retries go by the database's clock, on which replicas agree. */
export function inMs(ms: number): Prisma.Sql {
  return Prisma.sql`date_trunc('milliseconds', now()) + ${ms}::float8 * interval '1 millisecond'`;
}

function firstOfEachSubject(targetId: string): Prisma.Sql {
  return Prisma.sql`FROM deliveries d WHERE d.target_id = ${targetId}::uuid AND NOT EXISTS (
    SELECT FROM deliveries earlier WHERE earlier.target_id = d.target_id AND earlier.subject = d.subject
      AND earlier.audience IS NOT DISTINCT FROM d.audience AND earlier.id < d.id AND earlier.event <> ${REMINDER})`;
}

/** Infinity if nothing is queued; undefined if the target is gone or disabled. */
export async function msUntilDue({ db }: Runtime, targetId: string): Promise<number | undefined> {
  const [row] = await db.prisma.$queryRaw<{ ms: number | null }[]>`
    SELECT (SELECT extract(epoch FROM greatest(d.due_at, t.busy_until) - now())::float8 * 1000
      ${firstOfEachSubject(targetId)} ORDER BY d.due_at LIMIT 1) AS ms
    FROM notify_targets t WHERE t.id = ${targetId}::uuid AND NOT t.disabled`;
  return row && (row.ms ?? Number.POSITIVE_INFINITY);
}

/** Undefined if another replica was quicker. */
export async function claim({ db }: Runtime, id: string): Promise<NotifyTarget | undefined> {
  const leaseId = randomUUID();
  await db.prisma.$executeRaw`
    UPDATE notify_targets SET lease_id = ${leaseId}::uuid, busy_until = ${inMs(LEASE_MS)}
    WHERE id = ${id}::uuid AND NOT disabled AND (busy_until IS NULL OR busy_until <= now())`;
  return (await db.prisma.notifyTarget.findFirst({ where: { id, leaseId } })) ?? undefined;
}

export async function dueDeliveries({ db }: Runtime, targetId: string, limit: number): Promise<Delivery[]> {
  const due = await db.prisma.$queryRaw<{ id: bigint }[]>`
    SELECT d.id ${firstOfEachSubject(targetId)} AND d.due_at <= now() ORDER BY d.due_at LIMIT ${limit}`;
  return db.prisma.delivery.findMany({ where: { id: { in: idsOf(due) } }, orderBy: { id: "asc" } });
}

function idsOf(rows: { id: bigint }[]): bigint[] {
  return rows.map(({ id }) => id);
}

function attemptsOf({ deliveries, failure, sentTo }: SendResult, now: Date): Attempt[] {
  return deliveries.map((delivery) => {
    if (!failure) return { delivery, sentTo, status: "delivered" };
    const isWorthRetrying = failure.retry && now.getTime() - delivery.at.getTime() < GIVE_UP_AFTER_MS;
    return { delivery, sentTo, status: isWorthRetrying ? "retrying" : "failed", error: failure.error };
  });
}

/** Stores what came of a round and gives up the lease. */
export async function settle(
  runtime: Runtime,
  target: NotifyTarget,
  sender: Sender,
  { results, needless = [] }: Round,
): Promise<void> {
  const { id, kind, leaseId } = target;
  const failures = results.flatMap(({ failure }) => failure ?? []);
  const anyArrived = failures.length < results.length;
  const pauseMs = Math.max(
    results.length > 0 ? sender.paceMs : 0,
    ...failures.map((failure) => failure.pauseMs ?? (anyArrived ? 0 : REST_MS)),
  );
  await commit(runtime, { actor: SYSTEM }, async ({ tx, now, audit }) => {
    const data: Prisma.NotifyTargetUpdateInput = anyArrived ? { lastDeliveredAt: now, lastError: null } : {};
    const attempts = results.flatMap((result) => attemptsOf(result, now));
    const failedBefore = await logAttempts(tx, attempts, now);
    await logNeedless(tx, idsOf(needless));
    if (failedBefore.size > 0 && !(await hasFailures(tx, id))) data.lastLoss = null;
    for (const [error, alike] of Map.groupBy(attempts, (attempt) => attempt.error)) {
      if (!error) continue;
      const ended = alike.filter(({ status }) => status === "failed");
      log.warn(
        { target: id, kind, reason: error, abandoned: ended.length },
        "a notification was not delivered",
      );
      data.lastError = ended.length > 0 ? null : error;
      if (ended.length > 0)
        data.lastLoss = `${error} Gave up at ${now.toISOString().slice(0, 16).replace("T", " ")} UTC.`;
      const count = ended.filter(({ delivery }) => !failedBefore.has(delivery.id)).length;
      if (count === 0) continue;
      const details = { error, count };
      audit({ action: "notification.abandoned", resource: { type: kind, id }, result: "failed", details });
    }
    if (failures.some(({ gone }) => gone)) {
      data.disabled = true;
      audit({ action: "webhook.disabled", resource: { type: kind, id }, result: "gone" });
    }
    await tx.notifyTarget.updateMany({ where: { id }, data });
    const again = attempts.flatMap(({ delivery, status }) => (status === "retrying" ? delivery : []));
    const finished = attempts.flatMap(({ delivery, status }) => (status === "retrying" ? [] : delivery));
    await tx.delivery.deleteMany({ where: { id: { in: idsOf([...needless, ...finished]) } } });
    if (again.length > 0) await backOff(tx, again, sender.longestBackoffMs);
    await tx.$executeRaw`UPDATE notify_targets SET lease_id = NULL, busy_until = ${inMs(pauseMs)}
      WHERE id = ${id}::uuid AND lease_id = ${leaseId}::uuid`;
  });
}

/** One draw of jitter for all, so that a digest that failed stays together. */
async function backOff(tx: Tx, deliveries: Delivery[], longestMs: number): Promise<void> {
  const jitter = 0.5 + Math.random() / 2;
  await tx.$executeRaw`
    UPDATE deliveries SET attempts = attempts + 1, due_at = now()
      + least(1000 * power(2, least(attempts, 20)), ${longestMs}::float8) * ${jitter}::float8 * interval '1 millisecond'
    WHERE id IN (${Prisma.join(idsOf(deliveries))})`;
}

/** After an admin has changed a target, what was backing off is worth trying at once. */
export async function retryNow(tx: Tx, targetId: string): Promise<void> {
  await tx.$executeRaw`
    UPDATE deliveries SET attempts = 0, due_at = now() WHERE target_id = ${targetId}::uuid AND attempts > 0`;
}

export async function removeTarget(tx: Tx, id: string): Promise<void> {
  await tx.notifyTarget.deleteMany({ where: { id } });
  await tx.delivery.deleteMany({ where: { targetId: id } });
  await tx.deliveryLog.deleteMany({ where: { targetId: id } });
}
