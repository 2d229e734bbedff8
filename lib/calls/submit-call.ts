import { assertStillValid, validUntil } from "@/lib/auth/authenticate";
import type { Call as CallRow } from "@/lib/db/generated/client";
import { AppError, fieldError, isAppError } from "@/lib/errors";
import { LIMITS } from "@/lib/limits";
import type { Runtime } from "@/lib/runtime";
import type { Redemption } from "@/lib/schema/confirmation";
import { sessionFor } from "@/lib/sessions/family";
import { familyStep } from "@/lib/sessions/family-step";
import { whenWarm } from "@/lib/store/when-warm";
import { sealArgs } from "./args";
import { type Draft, draftSubmission, type SubmitRequest } from "./draft-submission";
import { storeSubmission } from "./group-commit";
import { openLedger } from "./history";
import { redeemOnSubmit } from "./redeem-on-submit";

export interface Submitted {
  call: CallRow;
  replayed: boolean;
  redemption?: Redemption;
}

function stored(runtime: Runtime, draft: Draft): void {
  runtime.families.remember(draft.family);
  if (draft.call.status === "pending") runtime.notices.deliver("calls");
}

/**
 * Judges against what this replica has cached; the commit proves that it was current. Null if it was not, and
 * for a call that a limit counts or a remembered approval might allow.
 */
async function submitFromCache(runtime: Runtime, request: SubmitRequest): Promise<Submitted | null> {
  const { prisma } = runtime.db;
  const rootId = await runtime.families.rootOf(prisma, request.sessionId);
  const family = await runtime.families.cachedOrLoaded(prisma, rootId);
  const control = runtime.control.cached;
  if (control.policy.tools.get(request.tool)?.limits().length) return null;
  let draft: Draft;
  try {
    assertStillValid(request.actor, control);
    draft = await draftSubmission({ tx: prisma, control, now: new Date() }, family, request);
  } catch (error) {
    // A refusal may rest on an old view, such as a lifetime that another replica has since renewed.
    if (isAppError(error)) return null;
    throw error;
  }
  if (draft.call.status === "pending" && family.sessions.get(request.sessionId)?.hasGrants) return null;
  if (!(await runtime.submissions.add({ submission: draft, validUntil: validUntil(request.actor, control) })))
    return null;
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
    const ledger = await openLedger(step, family, request);
    const draft = await draftSubmission({ ...step, history: ledger.history }, family, request);
    await ledger.record(draft);
    // Under the lock nothing can be out of date, which leaves one reason to be turned away.
    if (!(await storeSubmission(step.tx, draft))) {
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
