import { assertTypedDestinations } from "@/lib/core/calls/check-edit";
import { attributeWarnings, withEdit } from "@/lib/core/calls/edits";
import { nextEscalation } from "@/lib/core/gate/escalation";
import type { Verdict } from "@/lib/core/gate/types";
import { hasMarks, stringifyExact } from "@/lib/core/json/exact-json";
import { parseStrictJson } from "@/lib/core/json/parse-strict";
import type { CallEdit } from "@/lib/core/schema/call";
import type { JsonObject } from "@/lib/core/schema/common";
import type { Analysis } from "@/lib/core/schema/trace";
import type { Call as CallRow } from "@/lib/server/db/generated/client";
import type { Step } from "@/lib/server/store/commit";
import type { Runtime } from "@/lib/server/store/runtime";
import type { SealedArgs } from "./args";
import { type Examined, examineStored, traceOf, type View } from "./judge";
import { newDestinationWarnings } from "./known-destinations";
import { moveCall } from "./move-calls";
import { recordDecider, recordReaders } from "./need-to-know";
import { analysisColumns, type CallRecord, callEvent, recordOf } from "./record";

/** Arguments that a reviewer would run in place of a pending call's. */
export interface Edit {
  sealed: SealedArgs;
  examined: Examined;
  analysis: Analysis;
  /** Who has written which values, this edit included. */
  edits: CallEdit[];
}

/** An edit may hold exact numbers only if the call does: else its executor may well round them. */
export function editedArgs({ argsJson }: CallRow, args: JsonObject): JsonObject {
  return hasMarks(argsJson) ? args : (parseStrictJson(stringifyExact({ args })) as { args: JsonObject }).args;
}

export async function examineEdit(
  runtime: Runtime,
  view: View,
  call: CallRow,
  sealed: SealedArgs,
  { id, name, email }: CallEdit["person"],
): Promise<Edit> {
  const [before, after] = [JSON.parse(call.argsJson), JSON.parse(sealed.argsJson)];
  const tool = view.control.policy.tools.get(call.tool);
  if (tool) assertTypedDestinations(tool, before, after);
  const { edits: earlier = [], submittedArgs: submitted = before } = recordOf(call);
  const edits = withEdit(earlier, { id, name, email }, { submitted, before, after });
  const examined = await examineStored(runtime, view, { ...call, ...sealed });
  const analysis = await traceOf(runtime, examined);
  const warnings = [...analysis.warnings, ...(await newDestinationWarnings(runtime.db.prisma, examined))];
  return { sealed, examined, edits, analysis: { ...analysis, warnings: attributeWarnings(warnings, edits) } };
}

/** Replaces the call's arguments, and discards the votes on the earlier ones. */
export async function storeEdit(
  step: Step,
  call: CallRow,
  { sealed, analysis, edits }: Edit,
  verdict: Verdict,
): Promise<CallRow> {
  const before = recordOf(call);
  const record: CallRecord = {
    ...before,
    isRefused: undefined,
    destinations: verdict.destinations,
    reasons: verdict.decision === "ALLOW" ? before.reasons : verdict.reasons,
    requirements: verdict.requirements,
    alsoAsked: undefined,
    submittedArgs: before.submittedArgs ?? JSON.parse(call.argsJson),
    edits,
  };
  await step.tx.vote.deleteMany({ where: { callId: call.id } });
  await recordReaders(step, call, verdict.requirements);
  await recordDecider(step, call);
  step.audit(
    callEvent(call, "call.edited", "ok", { from_digest: call.argsDigest, args_digest: sealed.argsDigest }),
  );
  return moveCall(step.tx, call, "edit", {
    ...sealed,
    ...analysisColumns(analysis),
    recordJson: JSON.stringify(record),
    escalatesAt: nextEscalation(record.requirements, call.createdAt),
    sensitiveBytes: verdict.sensitive?.bytes ?? null,
  });
}
