import type { ErrorCode } from "@/lib/core/errors";
import { mayAccess } from "@/lib/core/gate/check-resource";
import { findKillSwitch } from "@/lib/core/gate/kill-scope";
import { isSatisfied } from "@/lib/core/gate/requirements";
import type { Redeem } from "@/lib/core/schema/confirmation";
import type { Principal } from "@/lib/core/schema/session";
import { type AppActor, canRun, type ExecutorActor } from "@/lib/server/actors/actor";
import { hasEnded } from "@/lib/server/actors/key-index";
import type { Call as CallRow, Session as SessionRow } from "@/lib/server/db/generated/client";
import { families } from "@/lib/server/sessions/family";
import type { Step } from "@/lib/server/store/commit";
import type { Runtime } from "@/lib/server/store/runtime";
import { grantsBehind } from "./grants";
import type { AuditedCall, CallRecord } from "./record";
import { rejudge } from "./rejudge";
import { approversOf } from "./votes";

export const REFUSALS = {
  invalid: "This is not a confirmation that this key may redeem.",
  mismatch: "The confirmation is for another tool or other arguments.",
  expired: "The confirmation has expired.",
  already_used: "The confirmation has been used.",
  revoked:
    "The call was withdrawn, its session was ended, the policy no longer allows it, or a backup was restored.",
  resource_denied: "There is no such resource, or it is not this principal's.",
  killed: "A kill switch stopped this call.",
} satisfies Partial<Record<ErrorCode, string>>;

export type Refusal = keyof typeof REFUSALS;

export interface Attempt extends Omit<Redeem, "confirmation_id"> {
  actor: AppActor | ExecutorActor;
  digest: string;
  idempotencyKey: string | undefined;
  /** Those of a verified confirmation, or the id of a call that this very request has submitted. */
  claims: { call_id: string; kid?: string } | null;
}

/** What a redemption needs to know of a call and its session. */
export interface LockedCall
  extends AuditedCall,
    Pick<CallRow, "principalId" | "tenant" | "argsJson" | "argsDigest" | "grantId" | "decision" | "status">,
    Pick<
      CallRow,
      "cancelCause" | "policyVersion" | "createdAt" | "expiresAt" | "redeemedBy" | "redemptionKey"
    >,
    Pick<SessionRow, "endedAt" | "vouchers" | "principalChangedAt"> {
  sessionHasTool: boolean;
  record: CallRecord;
  principal: Principal;
}

/**
 * Leaves out the calls that another step holds, so it never waits. Arguments are read only where an attempt
 * brought the same, so that small requests cannot fill memory.
 */
export async function lockCalls({ tx }: Step, attempts: Attempt[]): Promise<Map<string, LockedCall>> {
  const ids = attempts.flatMap(({ claims }) => claims?.call_id ?? []);
  const brought = attempts.map(({ claims, digest }) => claims?.call_id + digest);
  const rows = await tx.$queryRaw<(LockedCall & { recordJson: string; principalJson: string })[]>`
    SELECT c.id, c.session_id AS "sessionId", c.agent, c.tool, c.effect, c.sensitive_bytes AS "sensitiveBytes",
      c.principal_id AS "principalId", c.tenant, c.args_digest AS "argsDigest",
      CASE WHEN c.id || c.args_digest = ANY(${brought}::text[]) THEN c.args_json ELSE '' END AS "argsJson",
      c.grant_id AS "grantId", c.decision, c.status, c.cancel_cause AS "cancelCause",
      c.policy_version AS "policyVersion", c.created_at AS "createdAt", c.expires_at AS "expiresAt",
      c.redeemed_by AS "redeemedBy", c.redemption_key AS "redemptionKey", c.record_json AS "recordJson",
      s.ended_at AS "endedAt", s.vouchers, s.principal_changed_at AS "principalChangedAt", s.principal_json AS "principalJson",
      c.tool = ANY(s.tools) AS "sessionHasTool"
    FROM calls c JOIN sessions s ON s.id = c.session_id
    WHERE c.id = ANY(${ids}::uuid[]) FOR UPDATE OF c SKIP LOCKED`;
  for (const row of rows)
    [row.record, row.principal] = [JSON.parse(row.recordJson), JSON.parse(row.principalJson)];
  return new Map(rows.map((row) => [row.id, row]));
}

/** Whether something that the call's decision rested on may have changed. */
export function needsJudging({ control, now }: Step, call: LockedCall): boolean {
  const samePrincipal = !call.principalChangedAt || call.principalChangedAt < call.createdAt;
  const stillListed = now.getTime() < (call.record.listedUntil ?? Infinity);
  return !(call.policyVersion === control.policy.version && samePrincipal && stillListed);
}

async function policyStillAllows(runtime: Runtime, step: Step, call: LockedCall): Promise<boolean> {
  if (!call.sessionHasTool) return false;
  if (call.grantId && (await grantsBehind(step.tx, call)).length === 0) return false;
  if (!needsJudging(step, call)) return true;
  const row = await step.tx.call.findUniqueOrThrow({ where: { id: call.id } });
  const { verdict } = await rejudge(step, await families(runtime).load(step.tx, row.rootId), row);
  if (verdict.decision !== "REQUIRE_HUMAN_APPROVAL") return verdict.decision === "ALLOW";
  return isSatisfied(verdict.requirements, await approversOf(step.tx, row), call.principal);
}

function isRetry(call: LockedCall, { actor, idempotencyKey }: Attempt): boolean {
  return (
    idempotencyKey !== undefined && call.redeemedBy === actor.lineId && call.redemptionKey === idempotencyKey
  );
}

/** A retry passes every check again: its first answer may never have arrived, and stop means stop. */
export async function findRefusal(
  runtime: Runtime,
  step: Step,
  call: LockedCall,
  attempt: Attempt,
): Promise<Refusal | undefined> {
  const { agent, tenant, principal } = call;
  if (!canRun(attempt.actor, call)) return "invalid";
  if (attempt.tool !== call.tool || attempt.digest !== call.argsDigest) return "mismatch";
  if (call.status === "redeemed" && !isRetry(call, attempt)) return "already_used";
  const tool = step.control.policy.tools.get(call.tool);
  // A tool's effect may have been changed since the call was submitted, so both count.
  const isUnderSwitch = [call.effect, tool?.effect].some((effect) =>
    findKillSwitch(step.control.killSwitches, {
      agent,
      tool: call.tool,
      tenant,
      effect,
      principal: call.principalId,
    }),
  );
  if (call.cancelCause === "killed" || isUnderSwitch) return "killed";
  if (call.status === "cancelled" || hasEnded(call, step.control)) return "revoked";
  if (call.status === "expired" || call.expiresAt <= step.now) return "expired";
  if (call.status !== "approved" && call.status !== "redeemed") return "invalid";
  if (!tool || !(await policyStillAllows(runtime, step, call))) return "revoked";
  const access = { agent, principal, args: attempt.args, resource: attempt.resource };
  return mayAccess(tool, access) ? undefined : "resource_denied";
}
