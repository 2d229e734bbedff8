import { AppError } from "@/lib/core/errors";
import type { AppActor, TokenActor } from "@/lib/server/actors/actor";
import type { Call as CallRow } from "@/lib/server/db/generated/client";
import { commit } from "@/lib/server/store/commit";
import type { Runtime } from "@/lib/server/store/runtime";
import { cancelCalls } from "./close-calls";
import { findCall } from "./find-call";

/** A call that is already denied, expired or cancelled is returned as it is: it will not run either. */
export function withdrawCall(runtime: Runtime, actor: AppActor | TokenActor, id: string): Promise<CallRow> {
  return commit(runtime, { actor, call: id }, async (step) => {
    const call = await findCall(step.tx, actor, id);
    if (call.status === "redeemed")
      throw new AppError("conflict", "This call has been redeemed, so it may have run.");
    return (await cancelCalls(step, "withdrawn", { id })) ? findCall(step.tx, actor, id) : call;
  });
}
