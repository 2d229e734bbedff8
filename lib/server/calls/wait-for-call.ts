import type { Actor } from "@/lib/server/actors/actor";
import { assertStillValid } from "@/lib/server/actors/key-index";
import { assertStanding } from "@/lib/server/actors/standing";
import type { Call as CallRow } from "@/lib/server/db/generated/client";
import type { Runtime } from "@/lib/server/store/runtime";
import { findCall } from "./find-call";
import { noteWait } from "./presence";

/** Answers when the call stops being pending, or after `seconds`. It holds no connection while it waits. */
export async function waitForCall(
  runtime: Runtime,
  actor: Actor,
  { id, seconds, signal }: { id: string; seconds: number; signal: AbortSignal },
): Promise<CallRow> {
  const giveUpAt = performance.now() + seconds * 1000;
  const subscription = runtime.notices.subscribe(
    actor.type === "person" ? [`call:${id}`, "control"] : [`call:${id}`],
    signal,
  );
  let endWait: (() => void) | undefined;
  try {
    for (;;) {
      const call = await findCall(runtime.db.prisma, actor, id);
      // A confirmation follows: the waiter's key may have lapsed, or the signing key changed, since it asked.
      if (call.status === "approved") assertStillValid(actor, await runtime.control.fresh());
      if (call.status === "pending" && actor.type !== "person") endWait ??= noteWait(runtime, id);
      const left = Math.min(giveUpAt - performance.now(), call.expiresAt.getTime() - Date.now());
      if (call.status !== "pending" || left <= 0) return call;
      await subscription.next(left);
      if (subscription.isOver()) return call;
      await assertStanding(runtime.db.prisma, actor);
    }
  } finally {
    endWait?.();
    subscription.close();
  }
}
