import { mayProceed } from "@/lib/core/calls/may-proceed";
import { AppError, isAppError } from "@/lib/core/errors";
import type { Redeem, Redemption } from "@/lib/core/schema/confirmation";
import { type AppActor, type ExecutorActor, SYSTEM } from "@/lib/server/actors/actor";
import { validUntil } from "@/lib/server/actors/key-index";
import { Prisma } from "@/lib/server/db/generated/client";
import { noteEntryUses } from "@/lib/server/policy/entry-uses";
import { readConfirmation } from "@/lib/server/signing/confirmations";
import { keysInUse } from "@/lib/server/signing/signing-keys";
import { Batcher } from "@/lib/server/store/batcher";
import { commit, type Step } from "@/lib/server/store/commit";
import { callsChanged } from "@/lib/server/store/notices";
import { perReplica, type Runtime } from "@/lib/server/store/runtime";
import { runTask } from "@/lib/server/tasks/run-task";
import { sealArgs, sealFacts } from "./args";
import { cancelCalls } from "./close-calls";
import { examineStored, judgedStep, verdictOn } from "./judge";
import { noteDestinations } from "./known-destinations";
import { keyedDigest } from "./masking";
import { moveSql } from "./move-calls";
import { callEvent, recordOf, runsUnmasked } from "./record";
import {
  accessTask,
  findRefusal,
  type LockedCall,
  lockCalls,
  REFUSALS,
  type RedeemRequest,
  type Refusal,
  type SecondLook,
} from "./redemption-checks";
import { redemptionOf, spend } from "./spend";
import { approversOf } from "./votes";

/** With the last two, the request was left untouched, for a step of its own. */
type Answer = Redemption | Refusal | "needs_judging" | "needs_lock";

async function storeSpent(step: Step, spent: LockedCall[]): Promise<void> {
  if (spent.length === 0) return;
  await step.tx.$executeRaw(
    moveSql("redeem", {
      set: Prisma.sql`redeemed_at = ${step.now}, redeemed_by = spent.by, redemption_key = spent.key`,
      from: Prisma.sql`unnest(${spent.map((call) => call.id)}::uuid[], ${spent.map((call) => call.redeemedBy)}::uuid[],
        ${spent.map((call) => call.redemptionKey)}::text[]) AS spent(id, by, key)`,
      where: Prisma.sql`calls.id = spent.id`,
    }),
  );
  const sent = spent.flatMap(({ agent, tool, would, recordJson }) =>
    recordOf({ recordJson }).destinations.map((destination) => ({ agent, tool, would, destination })),
  );
  // Nothing vouches for where an observed call went.
  await noteDestinations(
    step.tx,
    sent.filter(({ would }) => !would),
  );
  await noteEntryUses(step, sent);
  const held = spent.flatMap(({ id, decision }) => (decision === "ALLOW" ? [] : id));
  if (held.length > 0) step.announce(callsChanged(held));
}

/**
 * Takes the requests in turn, so that a second one on a call finds it used. In a shared step, one that would
 * have to wait for a row or fail is left out, so that it holds up no other.
 */
async function spendAll(step: Step, requests: RedeemRequest[], look?: SecondLook): Promise<Answer[]> {
  const isShared = step.actor === SYSTEM;
  const calls = await lockCalls(step, requests);
  const kids = keysInUse(step.control, step.now).map((key) => key.id);
  const spent: LockedCall[] = [];

  async function spendOne(request: RedeemRequest): Promise<Answer> {
    const { actor, claims } = request;
    const keyStands = claims && (claims.kid === undefined || kids.includes(claims.kid));
    const call = keyStands ? calls.get(claims.call_id) : undefined;
    if (isShared && ((keyStands && !call) || validUntil(actor, step.control) <= Date.now()))
      return "needs_lock";
    if (!call) {
      step.auditAs(actor, {
        action: "confirmation.refused",
        resource: { type: "call", id: null },
        result: "invalid",
      });
      return "invalid";
    }
    const refusal = await findRefusal(step, call, request, look);
    // What was approved is no longer so. Facts that were only left out cost the call nothing.
    if (refusal === "stale" && request.factsDigest !== null) {
      if (isShared) return "needs_lock";
      await cancelCalls(step, "stale", { id: call.id });
    }
    if (refusal && refusal !== "needs_judging")
      step.auditAs(actor, callEvent(call, "confirmation.refused", refusal));
    if (refusal) return refusal;
    if (call.status === "approved") {
      const after = spend(call, request, step.now);
      calls.set(call.id, after.call);
      spent.push(after.call);
      step.auditAs(actor, after.event);
    }
    const args = runsUnmasked(call) ? request.args : JSON.parse(call.argsJson);
    return redemptionOf(step.control.policy, call, call.principal, args);
  }

  const answers: Answer[] = [];
  for (const request of requests) answers.push(await spendOne(request));
  await storeSpent(step, spent);
  return answers;
}

/** Redemptions that arrive together share one step, and so one flush to disk. */
export const redemptions = perReplica(
  "redemptions",
  (runtime) =>
    new Batcher<RedeemRequest, Answer>(
      (requests) => commit(runtime, { actor: SYSTEM }, (step) => spendAll(step, requests)),
      {
        charactersOf: ({ argsJson }) => argsJson.length,
      },
    ),
);

/** Asks the gate again, since something that the call's verdict rested on may have changed. */
async function spendJudged(runtime: Runtime, request: RedeemRequest, id: string): Promise<Answer[]> {
  let objections: string[] = [];
  const call = await runtime.db.prisma.call.findUniqueOrThrow({ where: { id } });
  const answers = await judgedStep(
    runtime,
    { actor: request.actor, sessionId: call.sessionId, call: id },
    async (view) => {
      const examined = await examineStored(runtime, view, call);
      const owner = { ...call, principal: examined.question.session.principal };
      return {
        examined,
        mayAccess: await runTask(runtime, "mayAccess", ...accessTask(view.control, request, owner)),
      };
    },
    async (step, { examined, mayAccess }) => {
      const verdict = await verdictOn(step, call, examined);
      const { answer } = mayProceed(verdict, {
        // A call that was held for a passkey keeps needing one, whatever the policy has become.
        asked: recordOf(call).requirements.filter(({ passkey }) => passkey),
        stored: recordOf(call).requirements,
        approvers: await approversOf(step.tx, call),
        principal: examined.question.session.principal,
      });
      objections = answer === "yes" ? [] : verdict.reasons.map(({ message }) => message);
      return spendAll(step, [request], { mayProceed: answer === "yes", mayAccess });
    },
  );
  if (answers[0] !== "revoked" || objections.length === 0) return answers;
  throw new AppError(
    "revoked",
    `The policy no longer lets this call run as it was decided. ${objections.join(" ")}`,
  );
}

/** A refusal is audited and leaves the confirmation as it was. */
export async function redeemCall(
  runtime: Runtime,
  given: Omit<RedeemRequest, "keyedDigest">,
): Promise<Redemption> {
  const request = Object.assign(given, { keyedDigest: () => keyedDigest(runtime, given) });
  const { actor, claims } = request;
  let answer: Answer | undefined = await redemptions(runtime).add(request);
  if (answer === "needs_lock")
    [answer] = await commit(runtime, { actor, call: claims?.call_id }, (step) => spendAll(step, [request]));
  if (answer === "needs_judging" && claims) [answer] = await spendJudged(runtime, request, claims.call_id);
  if (typeof answer === "object") return answer;
  const refusal =
    answer === undefined || answer === "needs_judging" || answer === "needs_lock" ? "invalid" : answer;
  throw new AppError(refusal, REFUSALS[refusal]);
}

/** Spends a confirmation, once. */
export async function redeem(
  runtime: Runtime,
  actor: AppActor | ExecutorActor,
  { input, idempotencyKey }: { input: Redeem; idempotencyKey: string | undefined },
): Promise<Redemption> {
  const { tool, args, resource, confirmation_id } = input;
  const sealed = await sealArgs(runtime, args, actor.id).catch((error) => {
    // No call has arguments past the limits, so these match none.
    if (isAppError(error) && error.code === "too_large") return { argsJson: "", argsDigest: "" };
    throw error;
  });
  const { factsDigest } = sealFacts(input.facts);
  const claims = await readConfirmation(runtime, confirmation_id);
  return redeemCall(runtime, { tool, args, resource, actor, idempotencyKey, claims, factsDigest, ...sealed });
}
