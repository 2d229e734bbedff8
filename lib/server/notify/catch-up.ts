// Sends again what a target missed: when an admin asks, when its fault has been mended, and now and then in case it has.
import { AppError, notFound } from "@/lib/core/errors";
import type { AdminActor } from "@/lib/server/actors/actor";
import type { Tx } from "@/lib/server/db/database";
import { Prisma } from "@/lib/server/db/generated/client";
import { commit } from "@/lib/server/store/commit";
import type { Runtime } from "@/lib/server/store/runtime";
import { TEST } from "./delivery-log";
import { inMs } from "./outbox";
import { SLACK_TARGET } from "./slack-config";

/** The pause after a failure that an admin must mend doubles from the first to the second. */
const [FIRST_PAUSE_MS, LONGEST_PAUSE_MS] = [15_000, 300_000];

const OPEN_HELD_CALLS = Prisma.sql`
  FROM calls c WHERE c.status IN ('pending', 'approved') AND c.expires_at > now() AND c.decision = 'REQUIRE_HUMAN_APPROVAL'`;

/** Each keeps its id, so a receiver can tell a repeat. */
function requeue(tx: Tx, which: Prisma.Sql, afterMs = 0): Promise<number> {
  return tx.$executeRaw`
    INSERT INTO deliveries (id, target_id, event, subject, audience, data_json, at, due_at, attempts)
    SELECT id, target_id, event, subject, audience, data_json, at, ${inMs(afterMs)}, attempts FROM delivery_log
    WHERE status = 'failed' AND event <> ${TEST} AND ${which} ON CONFLICT DO NOTHING`;
}

/**
 * Queues what the target has not had of the calls that are still open. Slack also gets its other failures again,
 * since its messages are drawn from the present.
 */
export async function catchUp(tx: Tx, targetId: string, afterMs = 0): Promise<void> {
  const isSlack = targetId === SLACK_TARGET.id;
  const isCurrent = isSlack
    ? Prisma.empty
    : Prisma.sql`AND subject IN (SELECT c.id::text ${OPEN_HELD_CALLS})`;
  await requeue(tx, Prisma.sql`target_id = ${targetId}::uuid ${isCurrent}`, afterMs);
  const isSame = Prisma.sql`known.target_id = t.id AND known.subject = open.id::text AND known.event = open.event`;
  await tx.$executeRaw`
    INSERT INTO deliveries (target_id, event, subject, data_json, at, due_at)
    SELECT t.id, open.event, open.id::text, call_news(open.id), open.at, ${inMs(afterMs)}
    FROM notify_targets t, (
      SELECT c.id, CASE c.status WHEN 'pending' THEN 'call.held' ELSE 'call.decided' END AS event,
        coalesce(c.decided_at, c.created_at) AS at ${OPEN_HELD_CALLS}) AS open
    WHERE t.id = ${targetId}::uuid AND NOT t.disabled AND open.event = ANY(t.events)
      AND open.id > t.id -- Ids begin with their time, so this leaves out the calls from before a webhook was added.
      AND NOT EXISTS (SELECT FROM deliveries known WHERE ${isSame})
      AND NOT EXISTS (SELECT FROM delivery_log known WHERE ${isSame})
      AND (t.kind <> 'slack' OR open.event = 'call.held' AND NOT EXISTS (SELECT FROM slack_posts WHERE call_id = open.id))
    ORDER BY open.id`;
}

/** A channel or a scope is mended in Slack, and nothing here learns of it but by trying. */
export async function retryWaitingCalls({ db }: Runtime): Promise<void> {
  await requeue(
    db.prisma,
    Prisma.sql`target_id = ${SLACK_TARGET.id}::uuid
      AND tried_at < now() - least(${FIRST_PAUSE_MS}::float8 * power(2, least(attempts - 1, 20)), ${LONGEST_PAUSE_MS}::float8) * interval '1 millisecond'
      AND subject IN (SELECT id::text FROM calls WHERE status = 'pending')`,
  );
}

export function retryDelivery(runtime: Runtime, actor: AdminActor, entryId: string): Promise<void> {
  const id = BigInt(entryId);
  return commit(runtime, { actor }, async ({ tx, audit, announce }) => {
    const entry = await tx.deliveryLog.findUnique({ where: { id } });
    const target = entry && (await tx.notifyTarget.findUnique({ where: { id: entry.targetId } }));
    if (!entry || !target) throw notFound("delivery");
    if (entry.event === TEST) throw new AppError("conflict", "A test is not sent again. Send a new one.");
    if (entry.status !== "failed" && entry.status !== "retrying")
      throw new AppError("conflict", `This delivery needs no retry: it was ${entry.status}.`);
    if (target.disabled) throw new AppError("conflict", "Its destination is disabled. Enable that first.");
    await requeue(tx, Prisma.sql`id = ${id}`);
    await tx.$executeRaw`UPDATE deliveries SET due_at = ${inMs(0)} WHERE id = ${id}`;
    const resource = { type: target.kind, id: target.id };
    audit({ action: "notification.retried", resource, details: { event: entry.event } });
    announce("calls");
  });
}
