import { assertUnchanged } from "@/lib/core/errors";
import { isByArgument } from "@/lib/core/gate/check-limits";
import type { CompiledPolicy } from "@/lib/core/gate/compiled-policy";
import { counted } from "@/lib/core/schema/counted";
import type { Retention, SetRetention } from "@/lib/core/schema/retention";
import type { AdminActor } from "@/lib/server/actors/actor";
import type { Tx } from "@/lib/server/db/database";
import { commit } from "@/lib/server/store/commit";
import type { Runtime } from "@/lib/server/store/runtime";

export async function readRetention(tx: Tx, policy: CompiledPolicy): Promise<Retention> {
  const { retentionDays: days } = await tx.control.findFirstOrThrow();
  if (days === null) return { days, erased_before: null };
  // A limit may read the arguments of the calls in its window.
  const windows = (policy.document.limits ?? []).map((limit) =>
    limit.sum || isByArgument(limit) ? limit.window : 0,
  );
  const seconds = Math.max(days * 86_400, ...windows);
  return { days, erased_before: new Date(Date.now() - seconds * 1000).toISOString() };
}

export async function currentRetention(runtime: Runtime): Promise<Retention> {
  return readRetention(runtime.db.prisma, (await runtime.control.fresh()).policy);
}

/** A change of control, so that no erasure under a shorter period is still running when this is acknowledged. */
export function setRetention(
  runtime: Runtime,
  actor: AdminActor,
  { days, was }: SetRetention,
): Promise<Retention> {
  return commit(runtime, { actor, changesControl: true }, async (step) => {
    const { retentionDays } = await step.tx.control.findFirstOrThrow();
    assertUnchanged("/days", { was: was?.days, is: retentionDays, wanted: days }, (now) =>
      now === null ? "keep everything" : counted(now, "day"),
    );
    await step.tx.control.updateMany({ data: { retentionDays: days } });
    step.audit({ action: "retention.changed", resource: { type: "retention", id: null }, details: { days } });
    return readRetention(step.tx, step.control.policy);
  });
}
