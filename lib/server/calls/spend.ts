// What redeeming does to a call, whether in its submit's commit or in a later one.
import type { CompiledPolicy } from "@/lib/core/gate/compiled-policy";
import type { JsonObject } from "@/lib/core/schema/common";
import type { Redemption } from "@/lib/core/schema/confirmation";
import type { Principal } from "@/lib/core/schema/session";
import type { AppActor, ExecutorActor } from "@/lib/server/actors/actor";
import type { NewEvent } from "@/lib/server/store/event";
import { moved } from "./move-calls";
import { type AuditedCall, callEvent } from "./record";

export interface Redeemer {
  actor: AppActor | ExecutorActor;
  idempotencyKey: string | undefined;
}

export function spend<Row extends AuditedCall & { status: string }>(
  call: Row,
  { actor, idempotencyKey }: Redeemer,
  now: Date,
): { call: Row; event: NewEvent } {
  const changes = { redeemedAt: now, redeemedBy: actor.lineId, redemptionKey: idempotencyKey ?? null };
  return { call: moved(call, "redeem", changes), event: callEvent(call, "confirmation.redeemed") };
}

export function redemptionOf(
  policy: CompiledPolicy,
  call: AuditedCall,
  principal: Principal,
  args: JsonObject,
): Redemption {
  return { call_id: call.id, principal, args, fields: policy.tools.get(call.tool)?.fields };
}
