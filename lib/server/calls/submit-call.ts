import { AppError, fieldError } from "@/lib/core/errors";
import { LIMITS } from "@/lib/core/limits";
import { validUntil } from "@/lib/server/actors/key-index";
import { families, sessionFor } from "@/lib/server/sessions/family";
import { familyStep } from "@/lib/server/sessions/family-step";
import type { Runtime } from "@/lib/server/store/runtime";
import { whenWarm } from "@/lib/server/store/when-warm";
import { sealArgs } from "./args";
import { countedSubmits } from "./counted-submits";
import { type Draft, draftFromCache, draftSubmission, type SubmitRequest } from "./draft-submission";
import { spendGrant } from "./grants";
import { storeSubmissions, submissions } from "./group-commit";
import { readHistory } from "./history";
import { redeemOnSubmit, type Submitted } from "./redeem-on-submit";

function stored(runtime: Runtime, draft: Draft): void {
  families(runtime).remember(draft.family);
  if (draft.call.status === "pending") runtime.notices.deliver("calls");
}

/** Judges against what this replica has cached; the commit proves that it was current. Null if it was not. */
async function submitFromCache(runtime: Runtime, request: SubmitRequest): Promise<Submitted | null> {
  const { prisma } = runtime.db;
  const rootId = await families(runtime).rootOf(prisma, request.sessionId);
  const family = await families(runtime).cachedOrLoaded(prisma, rootId);
  const control = runtime.control.cached;
  let draft: Draft | null;
  if (control.policy.tools.get(request.tool)?.limits().length) {
    draft = await countedSubmits(runtime).add({ request, family });
  } else {
    draft = await draftFromCache({ tx: prisma, control, now: new Date() }, family, request);
    const isStored =
      draft &&
      (await submissions(runtime).add({ submission: draft, validUntil: validUntil(request.actor, control) }));
    if (!isStored) return null;
  }
  if (!draft) return null;
  stored(runtime, draft);
  return { call: draft.call, replayed: false, redemption: draft.redemption };
}

function submitUnderLock(runtime: Runtime, request: SubmitRequest): Promise<Submitted> {
  const { actor, sessionId, idempotencyKey } = request;
  return familyStep(runtime, { actor, sessionId }, async (step, family) => {
    sessionFor(actor, family, sessionId);
    const earlier =
      idempotencyKey && (await step.tx.call.findFirst({ where: { sessionId, idempotencyKey } }));
    if (earlier) {
      if (earlier.tool === request.tool && earlier.submittedDigest === request.argsDigest) {
        return { call: earlier, replayed: true };
      }
      throw new AppError(
        "idempotency_mismatch",
        "This Idempotency-Key was used for another tool or other arguments.",
      );
    }
    const history = await readHistory(step, family, request);
    const draft = await draftSubmission({ ...step, history }, family, request);
    if (draft.call.grantId) await spendGrant(step, draft.call.grantId, draft.call);
    // Under the lock nothing can be out of date, which leaves one reason to be turned away.
    if ((await storeSubmissions(step.tx, [draft])).size === 0) {
      const message = `A session has at most ${LIMITS.pendingCalls} pending calls. Wait for a decision or withdraw one.`;
      throw new AppError("too_many_pending", message, { retryAfterSeconds: 5 });
    }
    step.afterCommit(() => stored(runtime, draft));
    return { call: draft.call, replayed: false, redemption: draft.redemption };
  });
}

export async function submitCall(
  runtime: Runtime,
  input: Omit<SubmitRequest, "argsJson" | "argsDigest">,
): Promise<Submitted> {
  const { actor, redeem } = input;
  if (redeem && actor.type !== "app_key")
    throw fieldError("/redeem", "A session token cannot redeem", "forbidden");
  const request = Object.assign(input, sealArgs(input.args));
  const submitted =
    (await whenWarm(() => submitFromCache(runtime, request))) ?? (await submitUnderLock(runtime, request));
  return redeem && actor.type === "app_key" ? redeemOnSubmit(runtime, actor, submitted, redeem) : submitted;
}
