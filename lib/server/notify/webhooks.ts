import { randomBytes, randomUUID } from "node:crypto";
import { v7 as uuidv7 } from "uuid";
import { AppError, notFound } from "@/lib/core/errors";
import {
  type ChangeWebhook,
  type CreatedWebhook,
  type CreateWebhook,
  MAX_WEBHOOKS,
  type TestResult,
  type Webhook,
  type WebhookEvent,
} from "@/lib/core/schema/notify";
import type { AdminActor } from "@/lib/server/actors/actor";
import type { Tx } from "@/lib/server/db/database";
import type { NotifyTarget } from "@/lib/server/db/generated/client";
import { commit } from "@/lib/server/store/commit";
import type { NewEvent } from "@/lib/server/store/event";
import type { Runtime } from "@/lib/server/store/runtime";
import { catchUp } from "./catch-up";
import { logNeedless } from "./delivery-log";
import { assertNotLinkLocal } from "./link-local";
import { removeTarget, retryNow } from "./outbox";
import { seal } from "./seal";
import { sendWebhook } from "./send-webhook";
import { deliveryState, NO_ERRORS, recordTest } from "./target-state";

const kind = "webhook";

async function present(tx: Tx, target: NotifyTarget): Promise<Webhook> {
  const { id, url, events, disabled } = target;
  const state = await deliveryState(tx, target);
  return { id, url: url ?? "", events: events as WebhookEvent[], disabled, ...state };
}

/** Only the origin, since a path or query may hold the receiver's own token. */
function webhookEvent(action: string, { id, url, events, disabled }: NotifyTarget): NewEvent {
  const details = { origin: new URL(url ?? "").origin, events, disabled };
  return { action, resource: { type: kind, id }, details };
}

async function findWebhook(tx: Tx, id: string): Promise<NotifyTarget> {
  const target = await tx.notifyTarget.findFirst({ where: { id, kind } });
  if (!target) throw notFound("webhook");
  return target;
}

export async function listWebhooks({ db }: Runtime): Promise<Webhook[]> {
  const targets = await db.prisma.notifyTarget.findMany({ where: { kind }, orderBy: { id: "asc" } });
  return Promise.all(targets.map((target) => present(db.prisma, target)));
}

export async function createWebhook(
  runtime: Runtime,
  actor: AdminActor,
  { url, events }: CreateWebhook,
): Promise<CreatedWebhook> {
  assertNotLinkLocal("/url", url);
  const secret = `whsec_${randomBytes(32).toString("base64")}`;
  // Left to itself, `v7` stays ahead of a clock that has stepped back, and calls' ids do not.
  const id = uuidv7({ msecs: Date.now() });
  const data = { id, kind, url, events, sealedSecret: await seal(runtime, secret) };
  return commit(runtime, { actor, changesControl: true }, async ({ tx, audit }) => {
    if ((await tx.notifyTarget.count({ where: { kind } })) >= MAX_WEBHOOKS) {
      throw new AppError("conflict", `There can be at most ${MAX_WEBHOOKS} webhooks. Delete one first.`);
    }
    const target = await tx.notifyTarget.create({ data });
    audit(webhookEvent("webhook.created", target));
    return { ...(await present(tx, target)), secret };
  });
}

export function changeWebhook(
  runtime: Runtime,
  actor: AdminActor,
  { id, ...change }: ChangeWebhook & { id: string },
): Promise<Webhook> {
  return commit(runtime, { actor, changesControl: true }, async ({ tx, audit }) => {
    const isRevived = (await findWebhook(tx, id)).disabled && change.disabled === false;
    const data = { ...change, ...(isRevived && NO_ERRORS) };
    const target = await tx.notifyTarget.update({ where: { id }, data });
    if (isRevived) await catchUp(tx, id);
    const unwanted = await tx.$queryRaw<{ id: bigint }[]>`
      DELETE FROM deliveries WHERE target_id = ${id}::uuid AND event <> ALL(${target.events}::text[]) RETURNING id`;
    await logNeedless(
      tx,
      unwanted.map((delivery) => delivery.id),
    );
    await retryNow(tx, id);
    audit(webhookEvent("webhook.changed", target));
    return present(tx, target);
  });
}

export function deleteWebhook(runtime: Runtime, actor: AdminActor, id: string): Promise<void> {
  return commit(runtime, { actor, changesControl: true }, async ({ tx, audit }) => {
    audit(webhookEvent("webhook.deleted", await findWebhook(tx, id)));
    await removeTarget(tx, id);
  });
}

export async function testWebhook(runtime: Runtime, id: string): Promise<TestResult> {
  const target = await findWebhook(runtime.db.prisma, id);
  const message = { id: `msg_${randomUUID()}`, type: "webhook.test", at: new Date(), data: {} };
  return recordTest(runtime, id, await sendWebhook(runtime, target, message));
}
