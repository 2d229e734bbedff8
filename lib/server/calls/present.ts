import { attributeTrace } from "@/lib/core/calls/edits";
import { statusAt } from "@/lib/core/calls/life-cycle";
import { maskRemark } from "@/lib/core/dlp/mask-source";
import { OBSERVED } from "@/lib/core/gate/observing";
import type { Call, CancelCause, Decision } from "@/lib/core/schema/call";
import type { Effect } from "@/lib/core/schema/policy";
import { type Analysis, Risk } from "@/lib/core/schema/trace";
import type { Actor } from "@/lib/server/actors/actor";
import type { Call as CallRow } from "@/lib/server/db/generated/client";
import { families } from "@/lib/server/sessions/family-cache";
import { confirmationFor } from "@/lib/server/signing/confirmations";
import { giveWay } from "@/lib/server/store/give-way";
import { isoTime } from "@/lib/server/store/iso-time";
import type { Runtime } from "@/lib/server/store/runtime";
import { maskSources } from "@/lib/server/tasks/mask-sources";
import { runTask } from "@/lib/server/tasks/run-task";
import { subjectOf } from "./judge";
import { shownCall } from "./masking";
import { factsOf, recordOf, storedAnalysis, wasRefused } from "./record";

function outcomeOf({ outcomeJson }: CallRow): Call["outcome"] {
  const outcome: Call["outcome"] = JSON.parse(outcomeJson ?? "null");
  return outcome?.summary ? { ...outcome, summary: maskRemark(outcome.summary) } : outcome;
}

/** The call without its trace and its confirmation. The row must come from `shownCall`. */
export function describeCall(runtime: Runtime, call: CallRow): Call {
  const record = recordOf(call);
  const status = statusAt(call, new Date());
  return {
    id: call.id,
    session_id: call.sessionId,
    agent: call.agent,
    principal_id: call.principalId,
    tool: call.tool,
    effect: call.effect as Effect | null,
    args: JSON.parse(call.argsJson),
    args_digest: call.argsDigest,
    edited: !wasRefused(call) && !call.would && call.argsDigest !== call.submittedDigest,
    masked: record.masked?.length ? true : undefined,
    erased: call.erased ?? undefined,
    rationale: record.rationale === undefined ? null : maskRemark(record.rationale),
    decision: call.decision as Decision,
    waived_by: record.waivedBy,
    would: (call.would as Decision | null) ?? undefined,
    would_reasons: call.would ? record.reasons : undefined,
    status,
    cancel_cause: call.cancelCause as CancelCause | null,
    unused: (status === "expired" && call.decidedAt !== null) || undefined,
    reasons: call.would ? [OBSERVED] : record.reasons,
    policy_version: call.policyVersion,
    review_url: reviewUrl(runtime, call.id),
    created_at: isoTime(call.createdAt),
    expires_at: isoTime(call.expiresAt),
    decided_at: call.decidedAt && isoTime(call.decidedAt),
    redeemed_at: call.redeemedAt && isoTime(call.redeemedAt),
    confirmation_id: null,
    comment: call.comment,
    outcome: outcomeOf(call),
  };
}

/** People never get the confirmation: approving is not running. */
export function presentCall(runtime: Runtime, actor: Actor, call: CallRow): Call {
  const described = describeCall(runtime, call);
  if (described.status === "approved" && (actor.type === "app_key" || actor.type === "session_token")) {
    described.confirmation_id = confirmationFor(runtime, call);
  }
  return described;
}

async function analysisOf(runtime: Runtime, call: CallRow, mayTrace: boolean): Promise<Partial<Analysis>> {
  // An erased call that was not traced at submit can no longer be rated.
  if (call.erased) return { trace: [], risk: Risk.options[call.riskRank], evidence: [], warnings: [] };
  const stored = storedAnalysis(call);
  if (stored.trace || !mayTrace) return stored;
  const family = await families(runtime).holding(runtime.db.prisma, call);
  const { agent, tool, turn, createdAt: now } = call;
  const question = {
    agent,
    tool,
    turn,
    now,
    clean: call.clean,
    definition: recordOf(call).definition,
    effect: call.effect as Effect | null,
    destinations: recordOf(call).destinations,
  };
  const traced = await runTask(runtime, "trace", subjectOf(runtime.control.cached, family, call), question);
  await giveWay(call.argsJson.length);
  return { ...traced, ...stored };
}

/** A span names its part by id, which is masked like the part's other labels. */
async function maskPartIds(
  runtime: Runtime,
  { trace = [], evidence = [], warnings = [] }: Partial<Analysis>,
): Promise<void> {
  const spans = [
    ...trace.flatMap(({ matches, values = [] }) => [...matches, ...values.flatMap((value) => value.matches)]),
    ...evidence,
    ...warnings.flatMap(({ span }) => span ?? []),
  ];
  const ids = [...new Set(spans.map((span) => span.part_id))];
  const shown = await maskSources(
    runtime,
    ids.map((content) => ({ content })),
    "credentials",
  );
  const byId = new Map(ids.map((id, index) => [id, shown[index]?.content]));
  for (const span of spans) span.part_id = byId.get(span.part_id) ?? span.part_id;
}

/** The gate does not search facts, so a record that was loaded whole may hold a credential. */
async function shownFacts(runtime: Runtime, call: CallRow): Promise<Call["facts"]> {
  const facts = factsOf(call);
  return (
    facts && (await maskSources(runtime, [{ content: "", call_args: facts }], "credentials"))[0]?.call_args
  );
}

/** The agent never sees the facts or the trace: it could probe it until a hijacked call looked honest. */
export async function presentWithTrace(
  runtime: Runtime,
  actor: Actor,
  stored: CallRow,
  mayTrace = true,
): Promise<Call> {
  const call = await shownCall(runtime, stored);
  const plain = presentCall(runtime, actor, call);
  const seesTrace = actor.type === "person" || actor.type === "app_key";
  if (!seesTrace) return plain;
  const analysis = await analysisOf(runtime, call, mayTrace);
  const edits = plain.edited && recordOf(call).edits;
  if (edits) analysis.trace &&= attributeTrace(analysis.trace, edits);
  if (actor.type === "app_key") return { ...plain, facts: factsOf(call), ...analysis };
  await maskPartIds(runtime, analysis);
  return { ...plain, facts: await shownFacts(runtime, call), ...analysis };
}

export function headlineOf({ control }: Runtime, { tool }: CallRow): string | undefined {
  return control.cached.policy.tools.get(tool)?.headline;
}

export function reviewUrl({ settings }: Pick<Runtime, "settings">, callId: string): string {
  return `${settings.url}/approvals/${callId}`;
}
