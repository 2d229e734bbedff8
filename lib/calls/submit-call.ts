import { validUntil } from "@/lib/auth/authenticate";
import type { Call as CallRow } from "@/lib/db/generated/client";
import { AppError, fieldError } from "@/lib/errors";
import { LIMITS } from "@/lib/limits";
import type { Runtime } from "@/lib/runtime";
import type { Redemption } from "@/lib/schema/confirmation";
import { sessionFor } from "@/lib/sessions/family";
import { familyStep } from "@/lib/sessions/family-step";
import { whenWarm } from "@/lib/store/when-warm";
import { sealArgs } from "./args";
import { type Draft, draftFromCache, draftSubmission, type SubmitRequest } from "./draft-submission";
import { spendGrant } from "./grants";
import { storeSubmissions } from "./group-commit";
import { readHistory } from "./history";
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

/** Judges against what this replica has cached; the commit proves that it was current. Null if it was not. */
async function submitFromCache(runtime: Runtime, request: SubmitRequest): Promise<Submitted | null> {
  const { prisma } = runtime.db;
  const rootId = await runtime.families.rootOf(prisma, request.sessionId);
  const family = await runtime.families.cachedOrLoaded(prisma, rootId);
  const control = runtime.control.cached;
  let draft: Draft | null;
  if (control.policy.tools.get(request.tool)?.limits().length) {
    draft = await runtime.countedSubmits.add({ request, family });
  } else {
    draft = await draftFromCache({ tx: prisma, control, now: new Date() }, family, request);
    const isStored =
      draft &&
      (await runtime.submissions.add({ submission: draft, validUntil: validUntil(request.actor, control) }));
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
