import { fieldError } from "@/lib/core/errors";
import { distinctRequirements } from "@/lib/core/gate/requirements";
import type { JsonObject } from "@/lib/core/schema/common";
import type { Call as CallRow } from "@/lib/server/db/generated/client";
import type { Family } from "@/lib/server/sessions/family";
import type { Step } from "@/lib/server/store/commit";
import { sealArgs } from "./args";
import type { Judgement } from "./judge";
import { warnOfNewDestinations } from "./known-destinations";
import { analysisColumns, type CallRecord, callEvent, recordOf } from "./record";
import { rejudge } from "./rejudge";

export interface JudgedCall {
  call: CallRow;
  judged: Judgement;
}

/**
 * Replaces a pending call's arguments, if the gate does not refuse the new ones. Earlier votes are discarded.
 * `reviewed` was judged in this step with its limits locked, so the new judgement's totals hold to the step's end too.
 */
export async function editCall(
  step: Step,
  family: Family,
  reviewed: JudgedCall,
  args: JsonObject,
): Promise<JudgedCall> {
  const { call } = reviewed;
  const sealed = sealArgs(args);
  if (sealed.argsDigest === call.argsDigest) return reviewed;
  const judged = await rejudge(step, family, { ...call, ...sealed });
  const { verdict } = judged;
  if (verdict.decision.startsWith("DENY")) {
    const why = verdict.reasons.map((reason) => reason.message).join(" ");
    throw fieldError("/args", `The gate refuses these arguments (${verdict.decision}). ${why}`);
  }

  const before = recordOf(call);
  const record: CallRecord = {
    ...before,
    destinations: verdict.destinations,
    listedUntil: verdict.listedUntil,
    reasons: verdict.decision === "ALLOW" ? before.reasons : verdict.reasons,
    // An edit can call for more approvals, never for fewer: else one reviewer could edit their way past a quorum.
    requirements: distinctRequirements([...before.requirements, ...verdict.requirements]),
    submittedArgs: before.submittedArgs ?? JSON.parse(call.argsJson),
  };
  const analysis = await warnOfNewDestinations(step.tx, call.agent, verdict.destinations, judged.analyze());
  await step.tx.vote.deleteMany({ where: { callId: call.id } });
  step.audit(
    callEvent(call, "call.edited", "ok", { from_digest: call.argsDigest, args_digest: sealed.argsDigest }),
  );
  const edited = await step.tx.call.update({
    where: { id: call.id },
    data: {
      ...sealed,
      ...analysisColumns(analysis),
      recordJson: JSON.stringify(record),
      sensitiveBytes: verdict.sensitive?.bytes ?? null,
    },
  });
  return { call: edited, judged };
}
