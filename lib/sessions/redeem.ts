import { type AppActor, canRun, type ExecutorActor } from "@/lib/auth/actor";
import { grantsBehind } from "@/lib/calls/grants";
import { noteDestinations } from "@/lib/calls/known-destinations";
import { callEvent, recordOf } from "@/lib/calls/record";
import { rejudge } from "@/lib/calls/rejudge";
import { approversOf } from "@/lib/calls/votes";
import type { Call as CallRow } from "@/lib/db/generated/client";
import { AppError, type ErrorCode } from "@/lib/errors";
import { mayAccess } from "@/lib/gate/check-resource";
import { findKillSwitch } from "@/lib/gate/kill-scope";
import { isSatisfied } from "@/lib/gate/requirements";
import { digestArgs } from "@/lib/json/digest";
import { noteEntryUses } from "@/lib/policy/entry-uses";
import type { Runtime } from "@/lib/runtime";
import type { Redeem, Redemption } from "@/lib/schema/confirmation";
import { commit, type Step } from "@/lib/store/commit";
import { type Session, toSession } from "./family";
import { verifyClaims } from "./signer";
import { keysInUse } from "./signing-keys";

const REFUSALS = {
  invalid: "This is not a confirmation that this key may redeem.",
  mismatch: "The confirmation is for another tool or other arguments.",
  expired: "The confirmation has expired.",
  already_used: "The confirmation has been used.",
  revoked: "The call was withdrawn, its session was ended, or the policy no longer allows it.",
  resource_denied: "There is no such resource, or it is not this principal's.",
  killed: "A kill switch stopped this call.",
} satisfies Partial<Record<ErrorCode, string>>;

type Refusal = keyof typeof REFUSALS;

interface Attempt extends Omit<Redeem, "confirmation_id"> {
  actor: AppActor | ExecutorActor;
  digest: string;
  idempotencyKey: string | undefined;
}

async function policyStillAllows(
  runtime: Runtime,
  step: Step,
  call: CallRow,
  session: Session,
): Promise<boolean> {
  if (!session.tools.has(call.tool)) return false;
  if (call.grantId && (await grantsBehind(step.tx, call)).length === 0) return false;
  const samePrincipal = !session.principalChangedAt || session.principalChangedAt < call.createdAt;
  const stillListed = step.now.getTime() < (recordOf(call).listedUntil ?? Infinity);
  if (call.policyVersion === step.control.policy.version && samePrincipal && stillListed) return true;
  const { verdict } = await rejudge(step, await runtime.families.load(step.tx, call.rootId), call);
  if (verdict.decision !== "REQUIRE_HUMAN_APPROVAL") return verdict.decision === "ALLOW";
  return isSatisfied(verdict.requirements, await approversOf(step.tx, call), session.principal);
}

function isRetry(call: CallRow, { actor, idempotencyKey }: Attempt): boolean {
  return (
    idempotencyKey !== undefined && call.redeemedBy === actor.lineId && call.redemptionKey === idempotencyKey
  );
}

/** A retry passes every check again: its first answer may never have arrived, and stop means stop. */
async function findRefusal(
  runtime: Runtime,
  step: Step,
  { call, session, attempt }: { call: CallRow; session: Session; attempt: Attempt },
): Promise<Refusal | undefined> {
  const { actor } = attempt;
  if (!canRun(actor, call)) return "invalid";
  if (attempt.tool !== call.tool || attempt.digest !== call.argsDigest) return "mismatch";
  if (call.status === "redeemed" && !isRetry(call, attempt)) return "already_used";
  // A tool's effect may have been changed since the call was submitted, so both count.
  const isUnderSwitch = [call.effect, step.control.policy.tools.get(call.tool)?.effect].some((effect) =>
    findKillSwitch(step.control.killSwitches, { ...call, effect, principal: call.principalId }),
  );
  if (call.cancelCause === "killed" || isUnderSwitch) return "killed";
  if (call.status === "cancelled" || session.endedAt) return "revoked";
  if (call.status === "expired" || call.expiresAt <= step.now) return "expired";
  if (call.status !== "approved" && call.status !== "redeemed") return "invalid";
  const tool = step.control.policy.tools.get(call.tool);
  if (!tool || !(await policyStillAllows(runtime, step, call, session))) return "revoked";
  const access = {
    agent: call.agent,
    principal: session.principal,
    args: attempt.args,
    resource: attempt.resource,
  };
  return mayAccess(tool, access) ? undefined : "resource_denied";
}

/** Spends a confirmation, once. A refusal is audited and leaves the confirmation as it was. */
export async function redeem(
  runtime: Runtime,
  actor: AppActor | ExecutorActor,
  { input, idempotencyKey }: { input: Redeem; idempotencyKey: string | undefined },
): Promise<Redemption> {
  const attempt = { ...input, actor, digest: digestArgs(input.args), idempotencyKey };
  const verify = (keys: { id: string }[]): ReturnType<typeof verifyClaims> =>
    verifyClaims(
      runtime.secret,
      keys.map((key) => key.id),
      input.confirmation_id,
    );
  // Another replica may have signed with a key that this one has not heard of yet.
  const claims =
    (await verify(runtime.control.cached.signingKeys)) ??
    (await verify((await runtime.control.fresh()).signingKeys));
  return spend(runtime, attempt, claims);
}

/** `claims` are those of a verified confirmation, or name a call that this very request has submitted. */
export async function spend(
  runtime: Runtime,
  attempt: Attempt,
  claims: { call_id: string; kid?: string } | null,
): Promise<Redemption> {
  const { actor, idempotencyKey } = attempt;
  const answer = await commit(
    runtime,
    { actor, call: claims?.call_id },
    async (step): Promise<Redemption | Refusal> => {
      const keyStands =
        claims &&
        (!("kid" in claims) || keysInUse(step.control, step.now).some((key) => key.id === claims.kid));
      const call = keyStands && (await step.tx.call.findUnique({ where: { id: claims.call_id } }));
      if (!call) {
        step.audit({
          action: "confirmation.refused",
          resource: { type: "call", id: null },
          result: "invalid",
        });
        return "invalid";
      }
      const session = toSession(await step.tx.session.findUniqueOrThrow({ where: { id: call.sessionId } }));
      const refusal = await findRefusal(runtime, step, { call, session, attempt });
      if (refusal) {
        step.audit(callEvent(call, "confirmation.refused", refusal));
        return refusal;
      }
      if (call.status === "approved") {
        const data = {
          status: "redeemed",
          redeemedAt: step.now,
          redeemedBy: actor.lineId,
          redemptionKey: idempotencyKey,
        };
        await step.tx.call.updateMany({ where: { id: call.id }, data });
        const { destinations } = recordOf(call);
        await noteDestinations(step.tx, call.agent, destinations);
        await noteEntryUses(step, call, destinations);
        step.audit(callEvent(call, "confirmation.redeemed"));
        if (call.decision !== "ALLOW") step.announce("calls");
      }
      const fields = step.control.policy.tools.get(call.tool)?.fields;
      return { call_id: call.id, principal: session.principal, args: JSON.parse(call.argsJson), fields };
    },
  );
  if (typeof answer === "string") throw new AppError(answer, REFUSALS[answer]);
  return answer;
}
