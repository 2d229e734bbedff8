import { isAppError } from "@/lib/core/errors";
import type { Redemption } from "@/lib/core/schema/confirmation";
import type { AppActor } from "@/lib/server/actors/actor";
import type { Call as CallRow } from "@/lib/server/db/generated/client";
import type { Runtime } from "@/lib/server/store/runtime";
import { findCall } from "./find-call";
import { spend } from "./redeem";

export interface Submitted {
  call: CallRow;
  replayed: boolean;
  redemption?: Redemption;
}

/**
 * Completes a submit that asked to redeem but was not redeemed in its own commit: one with destinations to
 * note, or a retry, which must pass every check again.
 */
export async function redeemOnSubmit(
  runtime: Runtime,
  actor: AppActor,
  submitted: Submitted,
  idempotencyKey: string,
): Promise<Submitted> {
  const { call } = submitted;
  const isOurs = call.status === "approved" || call.redemptionKey === idempotencyKey;
  const needsResource = runtime.control.cached.policy.tools.get(call.tool)?.resourceRule;
  if (submitted.redemption || call.decision !== "ALLOW" || !isOurs || needsResource) return submitted;
  const attempt = {
    actor,
    tool: call.tool,
    args: JSON.parse(call.argsJson),
    digest: call.argsDigest,
    idempotencyKey,
    claims: { call_id: call.id },
  };
  const redemption = await spend(runtime, attempt).catch((error) => {
    // The call as it now stands says what became of it.
    if (isAppError(error) && error.code !== "unauthenticated") return undefined;
    throw error;
  });
  return { ...submitted, redemption, call: await findCall(runtime.db.prisma, actor, call.id) };
}
