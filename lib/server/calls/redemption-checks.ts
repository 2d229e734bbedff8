import type { ErrorCode } from "@/lib/core/errors";
import { stillHolds } from "@/lib/core/gate/basis";
import type { Access } from "@/lib/core/gate/check-resource";
import { isKilled } from "@/lib/core/gate/kill-scope";
import { isObserved } from "@/lib/core/gate/observing";
import { namesTool } from "@/lib/core/policy/tool-patterns";
import type { Redeem } from "@/lib/core/schema/confirmation";
import type { Principal } from "@/lib/core/schema/session";
import { canRun } from "@/lib/server/actors/actor";
import { hasEnded } from "@/lib/server/actors/key-index";
import type { Call as CallRow, Session as SessionRow } from "@/lib/server/db/generated/client";
import { digestOfPrincipal } from "@/lib/server/sessions/family";
import type { Step } from "@/lib/server/store/commit";
import type { Control } from "@/lib/server/store/control";
import { type Subject, TINY_STEPS, tryTask } from "@/lib/server/tasks/run-task";
import type { SealedArgs } from "./args";
import { grantsBehind } from "./grants";
import { type AuditedCall, basisOf, runsUnmasked } from "./record";
import type { Redeemer } from "./spend";

export const REFUSALS = {
  invalid: "This is not a confirmation that this key may redeem, or the key that signed it has been retired.",
  mismatch: "The confirmation is for another tool or other arguments.",
  expired: "The call was approved, but its confirmation was not used in time.",
  already_used: "The confirmation has been used.",
  revoked:
    "The call was withdrawn, its approval was taken back, its session was ended, the policy no longer allows it, or a backup was restored.",
  resource_denied: "There is no such resource, or it is not this principal's.",
  stale:
    "The call was submitted with facts, and they are missing here or have changed since. Submit it again.",
  killed: "A kill switch stopped this call.",
} satisfies Partial<Record<ErrorCode, string>>;

export type Refusal = keyof typeof REFUSALS;

export interface RedeemRequest
  extends Omit<Redeem, "confirmation_id" | "facts">,
    Redeemer,
    SealedArgs,
    Pick<CallRow, "factsDigest"> {
  /** Those of a verified confirmation, or the id of a call that this very request has submitted. */
  claims: { call_id: string; kid?: string; take_backs?: number } | null;
  /** Recognises a call that is stored masked. */
  keyedDigest(): string;
}

/** What a redemption needs to know of a call and its session. */
export interface LockedCall
  extends AuditedCall,
    Pick<CallRow, "principalId" | "tenant" | "argsJson" | "argsDigest" | "grantId" | "decision" | "status">,
    Pick<
      CallRow,
      | "cancelCause"
      | "expiresAt"
      | "redeemedBy"
      | "redemptionKey"
      | "recordJson"
      | "basisJson"
      | "factsDigest"
      | "submittedDigest"
      | "takeBacks"
    >,
    Pick<SessionRow, "endedAt" | "vouchers" | "principalJson"> {
  /** Those of the session's tools that may cover this one. */
  sessionTools: string[];
  principal: Principal;
}

/**
 * Leaves out the calls that another step holds, so it never waits. Arguments are read only where a request
 * brought the same, so that small requests cannot fill memory.
 */
export async function lockCalls({ tx }: Step, requests: RedeemRequest[]): Promise<Map<string, LockedCall>> {
  const ids = requests.flatMap(({ claims }) => claims?.call_id ?? []);
  const brought = requests.map(({ claims, argsDigest }) => claims?.call_id + argsDigest);
  const rows = await tx.$queryRaw<LockedCall[]>`
    SELECT c.id, c.session_id AS "sessionId", c.agent, c.tool, c.pattern, c.effect, c.sensitive_bytes AS "sensitiveBytes",
      c.principal_id AS "principalId", c.tenant, c.args_digest AS "argsDigest",
      CASE WHEN c.id || c.args_digest = ANY(${brought}::text[]) THEN c.args_json ELSE '' END AS "argsJson",
      c.grant_id AS "grantId", c.decision, c.would, c.submitted_digest AS "submittedDigest", c.status, c.cancel_cause AS "cancelCause", c.expires_at AS "expiresAt",
      c.take_backs AS "takeBacks", c.redeemed_by AS "redeemedBy", c.redemption_key AS "redemptionKey", c.record_json AS "recordJson",
      c.basis_json AS "basisJson", c.facts_digest AS "factsDigest", s.ended_at AS "endedAt", s.vouchers, s.principal_json AS "principalJson",
      CASE WHEN c.tool = ANY(s.tools) THEN ARRAY[c.tool]
        ELSE ARRAY(SELECT name FROM unnest(s.tools) AS name WHERE strpos(name, '*') > 0) END AS "sessionTools"
    FROM calls c JOIN sessions s ON s.id = c.session_id
    WHERE c.id = ANY(${ids}::uuid[]) FOR UPDATE OF c SKIP LOCKED`;
  for (const row of rows) row.principal = JSON.parse(row.principalJson);
  return new Map(rows.map((row) => [row.id, row]));
}

function isRetry(call: LockedCall, { actor, idempotencyKey }: RedeemRequest): boolean {
  return (
    idempotencyKey !== undefined && call.redeemedBy === actor.lineId && call.redemptionKey === idempotencyKey
  );
}

/** What the gate and the resource rule say, as worked out for a step of the call's own. */
export interface SecondLook {
  mayProceed: boolean;
  mayAccess: boolean;
}

export function accessTask(
  { policy }: Control,
  request: RedeemRequest,
  owner: Pick<LockedCall, "agent" | "principal" | "sessionId">,
): [Subject, Access] {
  const { tool, args, argsJson, resource } = request;
  const { agent, principal, sessionId } = owner;
  return [
    { policy, args, argsJson, family: sessionId },
    { tool, agent, principal, resource },
  ];
}

/** Undefined unless the call's verdict still holds and its resource rule, if any, is quick. */
function quickLook({ control, now }: Step, call: LockedCall, request: RedeemRequest): SecondLook | undefined {
  const { policy } = control;
  if (!stillHolds(basisOf(call), { policy, principalDigest: digestOfPrincipal(call), now })) return undefined;
  if (!policy.tools.get(call.tool)?.resourceRule) return { mayProceed: true, mayAccess: true };
  const mayAccess = tryTask("mayAccess", ...accessTask(control, request, call), TINY_STEPS);
  return mayAccess === undefined ? undefined : { mayProceed: true, mayAccess };
}

function isSameCall(call: LockedCall, request: RedeemRequest): boolean {
  if (runsUnmasked(call)) return request.keyedDigest() === call.submittedDigest;
  return request.tool === call.tool && request.argsDigest === call.argsDigest;
}

/** A retry passes every check again: its first answer may never have arrived, and stop means stop. */
export async function findRefusal(
  step: Step,
  call: LockedCall,
  request: RedeemRequest,
  given?: SecondLook,
): Promise<Refusal | "needs_judging" | undefined> {
  if (!canRun(request.actor, call)) return "invalid";
  if (!isSameCall(call, request)) return "mismatch";
  if ((request.claims?.take_backs ?? null) !== call.takeBacks) return "revoked";
  if (call.status === "redeemed" && !isRetry(call, request)) return "already_used";
  if (call.cancelCause === "restored") return "revoked";
  if (call.cancelCause === "killed" || isKilled(step.control, { ...call, tool: request.tool }))
    return "killed";
  if (call.cancelCause === "stale") return "stale";
  if (call.status === "cancelled" || hasEnded(call, step.control)) return "revoked";
  if (call.status === "expired" || call.expiresAt <= step.now) return "expired";
  if (call.status !== "approved" && call.status !== "redeemed") return "invalid";
  if (call.would && isObserved(step.control.policy, call.agent, step.now)) return undefined;
  // The gate would find nothing to refuse in what is left of it.
  if (runsUnmasked(call)) return "revoked";
  if (!namesTool(call.sessionTools, call.tool)) return "revoked";
  if (call.grantId && (await grantsBehind(step.tx, call)).length === 0) return "revoked";
  if (call.factsDigest !== null && call.factsDigest !== request.factsDigest) return "stale";
  const look = given ?? quickLook(step, call, request);
  if (!look) return "needs_judging";
  if (!look.mayProceed) return "revoked";
  return look.mayAccess ? undefined : "resource_denied";
}
