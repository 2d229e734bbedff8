import { AppError } from "@/lib/core/errors";
import { digestArgs } from "@/lib/core/json/digest";
import type { Redeem, Redemption } from "@/lib/core/schema/confirmation";
import { type AppActor, type ExecutorActor, SYSTEM } from "@/lib/server/actors/actor";
import { validUntil } from "@/lib/server/actors/key-index";
import { noteEntryUses } from "@/lib/server/policy/entry-uses";
import { readConfirmation } from "@/lib/server/signing/confirmations";
import { keysInUse } from "@/lib/server/signing/signing-keys";
import { Batcher } from "@/lib/server/store/batcher";
import { commit, type Step } from "@/lib/server/store/commit";
import type { Runtime } from "@/lib/server/store/runtime";
import { perReplica } from "@/lib/server/store/runtime";
import { noteDestinations } from "./known-destinations";
import { callEvent } from "./record";
import {
  type Attempt,
  findRefusal,
  type LockedCall,
  lockCalls,
  needsJudging,
  REFUSALS,
  type Refusal,
} from "./redemption-checks";

/** Null if the attempt was left untouched, for a step of its own. */
type Answer = Redemption | Refusal | null;

type Redemptions = Batcher<Attempt, Answer>;

async function storeSpent(step: Step, spent: LockedCall[]): Promise<void> {
  if (spent.length === 0) return;
  await step.tx.$executeRaw`
    UPDATE calls SET status = 'redeemed', redeemed_at = ${step.now}, redeemed_by = spent.by, redemption_key = spent.key
    FROM unnest(${spent.map((call) => call.id)}::uuid[], ${spent.map((call) => call.redeemedBy)}::uuid[],
      ${spent.map((call) => call.redemptionKey)}::text[]) AS spent(id, by, key)
    WHERE calls.id = spent.id`;
  const sent = spent.flatMap(({ agent, tool, record }) =>
    record.destinations.map((destination) => ({ agent, tool, destination })),
  );
  await noteDestinations(step.tx, sent);
  await noteEntryUses(step, sent);
  if (spent.some((call) => call.decision !== "ALLOW")) step.announce("calls");
}

/**
 * Takes the attempts in turn, so that a second one on a call finds it used. In a shared step, one that
 * would have to wait for a row, be judged again or fail is left out, so that it holds up no other.
 */
async function spendAll(
  runtime: Runtime,
  step: Step,
  attempts: Attempt[],
  isShared: boolean,
): Promise<Answer[]> {
  const calls = await lockCalls(step, attempts);
  const kids = keysInUse(step.control, step.now).map((key) => key.id);
  const spent: LockedCall[] = [];

  async function spendOne(attempt: Attempt): Promise<Answer> {
    const { actor, claims } = attempt;
    const keyStands = claims && (claims.kid === undefined || kids.includes(claims.kid));
    const call = keyStands ? calls.get(claims.call_id) : undefined;
    const isPlain = !keyStands || (call && !needsJudging(step, call));
    if (isShared && !(isPlain && validUntil(actor, step.control) > Date.now())) return null;
    if (!call) {
      step.auditAs(actor, {
        action: "confirmation.refused",
        resource: { type: "call", id: null },
        result: "invalid",
      });
      return "invalid";
    }
    const refusal = await findRefusal(runtime, step, call, attempt);
    if (refusal) {
      step.auditAs(actor, callEvent(call, "confirmation.refused", refusal));
      return refusal;
    }
    if (call.status === "approved") {
      call.status = "redeemed";
      call.redeemedBy = actor.lineId;
      call.redemptionKey = attempt.idempotencyKey ?? null;
      spent.push(call);
      step.auditAs(actor, callEvent(call, "confirmation.redeemed"));
    }
    const fields = step.control.policy.tools.get(call.tool)?.fields;
    return { call_id: call.id, principal: call.principal, args: JSON.parse(call.argsJson), fields };
  }

  const answers: Answer[] = [];
  for (const attempt of attempts) answers.push(await spendOne(attempt));
  await storeSpent(step, spent);
  return answers;
}

/** Redemptions that arrive together share one step, and so one flush to disk. */
export const redemptions = perReplica("redemptions", (runtime): Redemptions => {
  return new Batcher((attempts) =>
    commit(runtime, { actor: SYSTEM }, (step) => spendAll(runtime, step, attempts, true)),
  );
});

async function spendAlone(runtime: Runtime, attempt: Attempt): Promise<Redemption | Refusal> {
  const { actor, claims } = attempt;
  const [answer] = await commit(runtime, { actor, call: claims?.call_id }, (step) =>
    spendAll(runtime, step, [attempt], false),
  );
  return answer ?? "invalid";
}

/** A refusal is audited and leaves the confirmation as it was. */
export async function spend(runtime: Runtime, attempt: Attempt): Promise<Redemption> {
  const answer = (await redemptions(runtime).add(attempt)) ?? (await spendAlone(runtime, attempt));
  if (typeof answer === "string") throw new AppError(answer, REFUSALS[answer]);
  return answer;
}

/** Spends a confirmation, once. */
export async function redeem(
  runtime: Runtime,
  actor: AppActor | ExecutorActor,
  { input, idempotencyKey }: { input: Redeem; idempotencyKey: string | undefined },
): Promise<Redemption> {
  const { tool, args, resource, confirmation_id } = input;
  const digest = digestArgs(args);
  const claims = await readConfirmation(runtime, confirmation_id);
  return spend(runtime, { tool, args, resource, actor, digest, idempotencyKey, claims });
}
