import type { DeliveryState, TestResult } from "@/lib/core/schema/notify";
import type { Tx } from "@/lib/server/db/database";
import type { NotifyTarget } from "@/lib/server/db/generated/client";
import type { Runtime } from "@/lib/server/store/runtime";
import { logTest } from "./delivery-log";
import type { Failure } from "./failure";
import { REMINDER } from "./outbox";

export const NO_ERRORS = { lastError: null, lastLoss: null };

export async function deliveryState(tx: Tx, target: NotifyTarget | null): Promise<DeliveryState> {
  if (!target) return { last_error: null, last_delivered_at: null, queued: 0 };
  return {
    last_error: target.lastError ?? target.lastLoss,
    last_delivered_at: target.lastDeliveredAt?.toISOString() ?? null,
    queued: await tx.delivery.count({ where: { targetId: target.id, event: { not: REMINDER } } }),
  };
}

export async function recordTest(
  { db }: Runtime,
  id: string,
  failure: Failure | undefined,
): Promise<TestResult> {
  const now = new Date();
  await logTest(db.prisma, id, failure, now);
  const data = failure ? { lastError: failure.error } : { ...NO_ERRORS, lastDeliveredAt: now };
  await db.prisma.notifyTarget.updateMany({ where: { id }, data });
  return { ok: !failure, error: failure?.error ?? null };
}
