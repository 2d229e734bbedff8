import { AppError, fieldError, isAppError } from "@/lib/core/errors";
import type { History, Verdict } from "@/lib/core/gate/types";
import { LIMITS } from "@/lib/core/limits";
import type { Redemption } from "@/lib/core/schema/confirmation";
import type { AppActor } from "@/lib/server/actors/actor";
import { assertStillValid, validUntil } from "@/lib/server/actors/key-index";
import type { Tx } from "@/lib/server/db/database";
import type { Call as CallRow } from "@/lib/server/db/generated/client";
import { whenCounted } from "@/lib/server/limits/counters";
import { addEntries, type Tally } from "@/lib/server/limits/tallies";
import { addParts } from "@/lib/server/sessions/add-parts";
import { sessionFor } from "@/lib/server/sessions/family";
import { families } from "@/lib/server/sessions/family-cache";
import { keepAlive } from "@/lib/server/sessions/keep-alive";
import type { Step } from "@/lib/server/store/commit";
import { callsChanged } from "@/lib/server/store/notices";
import type { Runtime } from "@/lib/server/store/runtime";
import { type SealedArgs, type SealedFacts, sealArgs, sealFacts } from "./args";
import { expireSomeCalls } from "./close-calls";
import { countedSubmits } from "./counted-submits";
import {
  type Draft,
  draftSubmission,
  type ExaminedSubmit,
  examineSubmit,
  lacksAdvice,
  likelyVerdict,
  needsOwnStep,
  prepareAdvice,
  type SubmitRequest,
  verdictOf,
} from "./draft-submission";
import { findCall } from "./find-call";
import { spendGrant, usableGrants } from "./grants";
import { storeSubmissions, submissions } from "./group-commit";
import {
  countsOf,
  entriesFor,
  isUpToDate,
  judgedStep,
  limitsOn,
  OutOfDate,
  talliesFor,
  type View,
} from "./judge";
import { keyedDigest } from "./masking";
import { recordOf, runsUnmasked } from "./record";
import { redeemCall } from "./redeem";

/** A larger call would keep the others of a shared commit waiting. */
const SHARED_LENGTH = 256 * 1024;

/** Starts the idempotency keys that the server makes. */
export const OWN_KEY = "countersign:";

export interface Submitted {
  call: CallRow;
  replayed: boolean;
  redemption?: Redemption;
}

function stored(runtime: Runtime, draft: Draft): Submitted {
  families(runtime).remember(draft.family);
  if (draft.call.status === "pending") runtime.notices.deliver(callsChanged([draft.call.id]));
  return { call: draft.call, replayed: false, redemption: draft.redemption };
}

async function storeCounted(runtime: Runtime, examined: ExaminedSubmit): Promise<Draft | null> {
  let outcome = await countedSubmits(runtime).add({ examined, isRetry: false });
  if (outcome && "stopped" in outcome) {
    await Promise.all([prepareAdvice(runtime, examined, outcome.stopped), expireSomeCalls(runtime)]);
    outcome = await countedSubmits(runtime).add({ examined, isRetry: true });
  }
  return outcome && "call" in outcome ? outcome : null;
}

/** Judges against what this replica has cached; the commit proves that it was current. Null if it was not. */
async function submitFromCache(runtime: Runtime, request: SubmitRequest): Promise<Draft | null> {
  const { prisma } = runtime.db;
  const { actor, sessionId } = request;
  const rootId = await families(runtime).rootOf(prisma, sessionId);
  const family = await families(runtime).cachedOrLoaded(prisma, rootId);
  const control = runtime.control.cached;
  const view = { control, family, now: new Date() };
  assertStillValid(actor, control);
  const examined = await examineSubmit(runtime, view, request);
  const verdict = likelyVerdict(examined, control);
  // A remembered approval might allow it, or an earlier call stand for it.
  const mayNotWait = family.sessions.get(sessionId)?.hasGrants || request.findHeld;
  if (verdict.decision === "REQUIRE_HUMAN_APPROVAL" && mayNotWait) return null;
  await prepareAdvice(runtime, examined, verdict);
  if (limitsOn(control, request.tool).length > 0) return storeCounted(runtime, examined);
  const draft = draftSubmission({ control, family, now: new Date() }, examined, verdict);
  if (needsOwnStep(draft, request)) return null;
  const observedUntil = draft.call.would && control.policy.observedUntil.get(draft.call.agent);
  const isStored = await submissions(runtime).add({
    submission: draft,
    validUntil: Math.min(validUntil(actor, control), observedUntil || Infinity),
  });
  return isStored ? draft : null;
}

async function findReplayed(tx: Tx, request: SubmitRequest): Promise<CallRow | null> {
  const { sessionId, idempotencyKey } = request;
  return idempotencyKey ? tx.call.findFirst({ where: { sessionId, idempotencyKey } }) : null;
}

function replay(runtime: Runtime, earlier: CallRow, request: SubmitRequest): Submitted {
  const isSame = earlier.tool === request.tool && earlier.submittedDigest === request.argsDigest;
  if (isSame || earlier.submittedDigest === keyedDigest(runtime, request))
    return { call: earlier, replayed: true };
  throw new AppError(
    "idempotency_mismatch",
    "This Idempotency-Key was used for another tool or other arguments.",
  );
}

async function isKnownRepeat(
  { tx, family }: Step & View,
  { findings, question }: ExaminedSubmit,
): Promise<boolean> {
  const where = { rootId: family.root.id, turn: question.turn, key: findings.repeatKey };
  return where.key !== undefined && (await tx.guardedCall.count({ where })) > 0;
}

/** What earlier calls mean for this one. Its tallies stay locked until the step ends. */
async function readHistory(step: Step & View, examined: ExaminedSubmit, tallies: Tally[]): Promise<History> {
  const { grantIds } = examined.findings;
  return {
    grantIds: grantIds.length > 0 ? (await usableGrants(step, examined.request)).map(({ id }) => id) : [],
    counts: await countsOf(step, tallies, true),
  };
}

async function isFull(tx: Tx, sessionId: string): Promise<boolean> {
  const where = { sessionId, status: "pending", expiresAt: { gt: new Date() } };
  return (await tx.call.count({ where })) >= LIMITS.pendingCalls;
}

/**
 * Stores the call's parts in a step of their own, for which no kill switch waits. Parts that arrive while the call
 * is examined then simply come after it. A call that may be turned away keeps its parts, so that it stores nothing.
 */
async function storePartsFirst(runtime: Runtime, request: SubmitRequest): Promise<SubmitRequest> {
  const { actor, sessionId, provenance = [] } = request;
  if (provenance.length === 0 || (await isFull(runtime.db.prisma, sessionId))) return request;
  const control = runtime.control.cached;
  await whenCounted(runtime, control, limitsOn(control, request.tool), new Date());
  await addParts(runtime, actor, { sessionId, parts: provenance, path: "/provenance" });
  return { ...request, provenance: [] };
}

/** Whether the findings are still good, and the parts that the call brings still come next in its family. */
function fits(examined: ExaminedSubmit, view: View): boolean {
  const isOvertaken = examined.staged.rows.length > 0 && examined.before.revision !== view.family.revision;
  return !isOvertaken && isUpToDate(examined, view);
}

/** For a call that is large, or that depends on earlier ones in a way that a shared commit cannot check. */
async function submitAlone(runtime: Runtime, given: SubmitRequest): Promise<Submitted> {
  const { prisma } = runtime.db;
  const { actor, sessionId } = given;
  const isReplay = (await findReplayed(prisma, given)) !== null;
  const request = isReplay ? given : await storePartsFirst(runtime, given);
  let examined: ExaminedSubmit | undefined;
  let lastVerdict: Verdict | undefined;
  let isRepeat = false;

  async function prepare(view: View): Promise<void> {
    const session = sessionFor(actor, view.family, sessionId);
    if (isReplay) return;
    const limits = limitsOn(view.control, request.tool);
    await whenCounted(runtime, view.control, limits, view.now);
    if (limits.length > 0) await expireSomeCalls(runtime);
    if (!examined || !fits(examined, view)) {
      const now = new Date();
      const grants = session.hasGrants ? await usableGrants({ tx: prisma, now }, request) : [];
      examined = await examineSubmit(runtime, { ...view, now }, request, { grants, isRepeat });
    }
    if (lastVerdict || examined.findings.grantIds.length === 0)
      await prepareAdvice(runtime, examined, lastVerdict ?? likelyVerdict(examined, view.control));
  }

  return judgedStep(runtime, { actor, sessionId }, prepare, async (step) => {
    const earlier = await findReplayed(step.tx, request);
    if (earlier) return replay(runtime, earlier, request);
    if (!examined || !fits(examined, step)) throw new OutOfDate();
    if (!isRepeat && (await isKnownRepeat(step, examined))) {
      [isRepeat, examined] = [true, undefined];
      throw new OutOfDate();
    }
    const tallies = talliesFor(
      step,
      limitsOn(step.control, request.tool),
      sessionFor(actor, step.family, sessionId),
      examined,
    );
    const history = await readHistory(step, examined, tallies);
    lastVerdict = verdictOf(examined, step.control, history);
    if (lacksAdvice(examined, lastVerdict)) throw new OutOfDate();
    const draft = draftSubmission(step, examined, lastVerdict);
    const held = draft.call.status === "pending" && (await request.findHeld?.(step.tx, draft.call.id));
    if (held) return { call: held, replayed: true };
    if (draft.call.grantId) await spendGrant(step, draft.call.grantId, draft.call);
    if (draft.call.decision === "ALLOW")
      await addEntries(step.tx, entriesFor(tallies, examined, draft.call.id, step.now));
    // Under the lock nothing can be out of date, which leaves one reason to be turned away.
    if ((await storeSubmissions(step.tx, [draft])).size === 0) {
      const message = `A session has at most ${LIMITS.pendingCalls} pending calls. Wait for a decision or withdraw one.`;
      throw new AppError("too_many_pending", message, { retryAfterSeconds: 5 });
    }
    if (draft.call.status === "pending") await keepAlive(step, step.family, draft.call);
    step.afterCommit(() => stored(runtime, draft));
    return { call: draft.call, replayed: false, redemption: draft.redemption };
  });
}

async function submit(runtime: Runtime, request: SubmitRequest): Promise<Submitted> {
  const length = (request.provenance ?? []).reduce(
    (sum, part) => sum + part.content.length,
    request.argsJson.length,
  );
  if (length > SHARED_LENGTH) return submitAlone(runtime, request);
  const draft = await submitFromCache(runtime, request).catch((error) => {
    // A refusal may rest on an old view, such as a lifetime that another replica has since renewed.
    if (isAppError(error)) return null;
    throw error;
  });
  return draft ? stored(runtime, draft) : submitAlone(runtime, request);
}

/** For a submit that asked to redeem, and whose own commit could not: one with destinations to note, or a retry. */
async function redeemSubmitted(
  runtime: Runtime,
  actor: AppActor,
  submitted: Submitted,
  request: SubmitRequest,
): Promise<Submitted> {
  const { call } = submitted;
  const { tool, args, argsJson, argsDigest, factsDigest, redeem: idempotencyKey } = request;
  const isOurs = call.status === "approved" || call.redemptionKey === idempotencyKey;
  const needsResource = runtime.control.cached.policy.tools.get(tool)?.resourceRule;
  if (submitted.redemption || call.decision !== "ALLOW" || !isOurs || needsResource) return submitted;
  const claims = { call_id: call.id };
  const redemption = await redeemCall(runtime, {
    actor,
    tool,
    args,
    argsJson,
    argsDigest,
    factsDigest,
    idempotencyKey,
    claims,
  }).catch((error) => {
    // The call as it now stands says what became of it.
    if (isAppError(error) && error.code !== "unauthenticated") return undefined;
    throw error;
  });
  return { ...submitted, redemption, call: await findCall(runtime.db.prisma, actor, call.id) };
}

/** A client redeems what the answer holds, so a call that runs unmasked is answered with what it brought. */
function asSent(submitted: Submitted, { tool, argsJson, argsDigest }: SubmitRequest): Submitted {
  const { call } = submitted;
  if (!runsUnmasked(call)) return submitted;
  const recordJson = JSON.stringify({ ...recordOf(call), masked: [] });
  return { ...submitted, call: { ...call, tool, argsJson, argsDigest, recordJson } };
}

/** Whether the submit found a read that another request has redeemed. Nothing is lost if it runs again. */
export function isSpentRead({ call, replayed }: Submitted, redeem: string | undefined): boolean {
  return replayed && call.effect === "read" && call.status === "redeemed" && call.redemptionKey !== redeem;
}

/** The key of the call that takes this one's place, which every retry arrives at. */
export function keyAfter({ id }: CallRow): string {
  return `${OWN_KEY}after:${id}`;
}

export async function submitCall(
  runtime: Runtime,
  input: Omit<SubmitRequest, keyof SealedArgs | keyof SealedFacts>,
): Promise<Submitted> {
  const { actor, redeem } = input;
  if (redeem && actor.type !== "app_key")
    throw fieldError("/redeem", "A session token cannot redeem", "forbidden");
  if (input.facts && actor.type !== "app_key")
    throw fieldError("/facts", "Only the app key can state facts", "forbidden");
  const request = Object.assign(input, sealFacts(input.facts), await sealArgs(runtime, input.args, actor.id));
  let submitted = await submit(runtime, request);
  while (input.reread && isSpentRead(submitted, redeem)) {
    request.idempotencyKey = keyAfter(submitted.call);
    submitted = await submit(runtime, request);
  }
  return asSent(
    redeem && actor.type === "app_key"
      ? await redeemSubmitted(runtime, actor, submitted, request)
      : submitted,
    request,
  );
}
