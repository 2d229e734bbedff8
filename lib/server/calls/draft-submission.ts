import { firstStatus } from "@/lib/core/calls/life-cycle";
import type { MaskedCall } from "@/lib/core/calls/mask-call";
import { maskRemark } from "@/lib/core/dlp/mask-source";
import { isAppError } from "@/lib/core/errors";
import { splitDefinition } from "@/lib/core/gate/changed-definition";
import { decide } from "@/lib/core/gate/decide";
import { nextEscalation } from "@/lib/core/gate/escalation";
import type { UsableGrant } from "@/lib/core/gate/grants";
import { isSetAside } from "@/lib/core/gate/observing";
import { readersOf } from "@/lib/core/gate/readers";
import { type History, NO_HISTORY, type Verdict } from "@/lib/core/gate/types";
import { EXCERPT_LENGTH } from "@/lib/core/limits";
import { DEFAULT_REDEEM_SECONDS } from "@/lib/core/policy/compile";
import type { SubmitCall } from "@/lib/core/schema/call";
import type { Redemption } from "@/lib/core/schema/confirmation";
import type { Analysis, Warning } from "@/lib/core/schema/trace";
import type { AppActor, TokenActor } from "@/lib/server/actors/actor";
import type { Tx } from "@/lib/server/db/database";
import type { Call as CallRow } from "@/lib/server/db/generated/client";
import {
  type Family,
  type HeldPart,
  isClean,
  isExposedBy,
  openSessionFor,
} from "@/lib/server/sessions/family";
import { auditedSource, type NewPart, type StagedParts, stageParts } from "@/lib/server/sessions/stage-parts";
import { newCallId } from "@/lib/server/store/call-ids";
import type { Control } from "@/lib/server/store/control";
import { eventRow } from "@/lib/server/store/event";
import type { Runtime } from "@/lib/server/store/runtime";
import { runTask } from "@/lib/server/tasks/run-task";
import type { SealedArgs, SealedFacts } from "./args";
import type { Submission } from "./group-commit";
import { type Examined, examineCall, limitsOn, traceOf, type View } from "./judge";
import { newDestinationWarnings } from "./known-destinations";
import { isAltered, keyedDigest, maskedColumns } from "./masking";
import { analysisColumns, type CallRecord, callEvent, deadline, secondsAfter } from "./record";
import { redemptionOf, spend } from "./spend";

/** A call's event names its newest sources. The `provenance.added` events name them all. */
const AUDITED_SOURCES = 16;
/** Past this, tracing would keep a refusal waiting. */
const LARGE_ARGS_LENGTH = 64 * 1024;

/** Each value of a repeat is the user's own, so the trace alone would call it low risk. */
const REPEAT_WARNING = {
  code: "repeat",
  message: "The agent has already made this call in this turn. It may run twice.",
};

export interface SubmitRequest extends SubmitCall, SealedArgs, SealedFacts {
  actor: AppActor | TokenActor;
  sessionId: string;
  idempotencyKey: string | undefined;
  provenance?: NewPart[];
  toolCall?: CallRecord["toolCall"];
  /** Asked just before the call would be held. An earlier call that it finds is the answer instead. */
  findHeld?(tx: Tx, id: string): Promise<CallRow | undefined>;
}

export interface ExaminedSubmit extends Examined {
  request: SubmitRequest;
  /** The request's, without its secrets. */
  rationale: string | undefined;
  /** The family as it was read, and with the request's parts. */
  before: Family;
  staged: StagedParts;
  /** What `prepareAdvice` adds for a call that is held, and for one that is refused. */
  newDestinations?: Warning[];
  refusal?: { masked: MaskedCall; submittedDigest: string };
}

export interface Draft extends Submission {
  /** The family as it will be once the draft is stored. */
  family: Family;
  redemption?: Redemption;
}

function withDefinitionParts({ policy }: Control, request: SubmitRequest): SubmitRequest {
  const { tool, definition: given, provenance = [] } = request;
  if (!given) return request;
  const { definition, parts } = splitDefinition(tool, policy.tools.get(tool), given);
  return { ...request, definition, provenance: [...provenance, ...parts] };
}

export async function examineSubmit(
  runtime: Runtime,
  view: View,
  given: SubmitRequest,
  { grants, isRepeat }: { grants?: UsableGrant[]; isRepeat?: boolean } = {},
): Promise<ExaminedSubmit> {
  const { control, family: before, now } = view;
  const request = withDefinitionParts(control, given);
  const { actor, sessionId, tool, args, argsJson, definition, facts } = request;
  const staged = await stageParts({
    tx: runtime.db.prisma,
    actor,
    policy: control.policy,
    family: before,
    session: openSessionFor(actor, before, sessionId, view),
    now,
    inputs: request.provenance ?? [],
    path: "/provenance",
  });
  const { family } = staged;
  const { turn, trigger } = family.root;
  const call = {
    sessionId,
    tool,
    args,
    argsJson,
    definition,
    facts,
    isRepeat,
    clean: isClean(family),
    turn,
    trigger,
    partsHeld: family.parts.length,
  };
  return Object.assign(await examineCall(runtime, { control, family, now }, call, grants), {
    request,
    rationale: request.rationale && maskRemark(request.rationale),
    before,
    staged,
  });
}

export function verdictOf({ question, findings }: Examined, control: Control, history: History): Verdict {
  return decide({ control, question, findings, history });
}

/** The verdict if no earlier call bears on this one. It is the true one for a tool without limits. */
export function likelyVerdict(examined: Examined, control: Control): Verdict {
  const limits = limitsOn(control, examined.question.tool);
  if (limits.length === 0) return verdictOf(examined, control, NO_HISTORY);
  const counts = Object.fromEntries(limits.map(({ counter }) => [counter, "0"]));
  return verdictOf(examined, control, { ...NO_HISTORY, counts });
}

/** A held call is stored with its trace, and a refused one is masked too. Any other is traced when it is read. */
export function lacksAdvice({ newDestinations, refusal }: ExaminedSubmit, { decision }: Verdict): boolean {
  return decision !== "ALLOW" && !(firstStatus(decision) === "pending" ? newDestinations : refusal);
}

async function maskRefusal(runtime: Runtime, examined: ExaminedSubmit): Promise<ExaminedSubmit["refusal"]> {
  const { request, subject, question, findings } = examined;
  const masked = await runTask(runtime, "maskCall", subject, {
    tool: request.tool,
    intent: intentExcerpt(subject.parts?.() ?? [], question.turn),
    rationale: request.rationale,
    definition: request.definition,
    destinations: findings.destinations,
    reasons: Object.values(findings.objections).flatMap((found) => found.map(({ reason }) => reason)),
    analysisJson: analysisColumns(findings.analysis).analysisJson,
    factsJson: request.factsJson,
  });
  return { masked, submittedDigest: isAltered(masked) ? keyedDigest(runtime, request) : request.argsDigest };
}

export async function prepareAdvice(
  runtime: Runtime,
  examined: ExaminedSubmit,
  verdict: Verdict,
): Promise<void> {
  if (!lacksAdvice(examined, verdict)) return;
  const status = firstStatus(verdict.decision);
  if (status === "pending") {
    await traceOf(runtime, examined);
    examined.newDestinations = await newDestinationWarnings(runtime.db.prisma, examined);
  } else if (examined.request.argsJson.length <= LARGE_ARGS_LENGTH) {
    // A refusal is stored and audited, also when what made the gate fail makes the tracer fail.
    await traceOf(runtime, examined).catch((error) => {
      if (isAppError(error)) throw error;
    });
  }
  if (status === "denied") examined.refusal = await maskRefusal(runtime, examined);
}

function adviceFor(
  { findings: { analysis }, newDestinations = [] }: ExaminedSubmit,
  isHeld: boolean,
  isRepeat: boolean,
): Analysis | undefined {
  if (!analysis || !isHeld) return analysis;
  const warnings = [...(isRepeat ? [REPEAT_WARNING] : []), ...analysis.warnings, ...newDestinations];
  return { ...analysis, risk: isRepeat && analysis.risk === "low" ? "medium" : analysis.risk, warnings };
}

function intentExcerpt(seen: readonly HeldPart[], turn: number): string {
  return (
    seen
      .findLast(({ prepared }) => prepared.part.turn === turn)
      ?.prepared.part.content.slice(0, EXCERPT_LENGTH) ?? ""
  );
}

/** Whether it is a held call that takes more than storing: a look for an earlier one, or a longer session. */
export function needsOwnStep({ call, family }: Draft, { findHeld }: SubmitRequest): boolean {
  if (call.status !== "pending") return false;
  return findHeld !== undefined || (family.sessions.get(call.sessionId)?.expiresAt ?? 0) < call.expiresAt;
}

/** Lays out a judged call's rows, without storing anything. The commit holds it to this view of the world. */
export function draftSubmission(view: View, examined: ExaminedSubmit, verdict: Verdict): Draft {
  const { control, now } = view;
  const { policy } = control;
  const { request, staged, question } = examined;
  const { isRepeat } = question;
  const { actor, sessionId, tool } = request;
  const session = openSessionFor(actor, view.family, sessionId, view);
  const { reasons, destinations, requirements } = verdict;
  // An observed call is allowed, and keeps all that it would have been stored with.
  const would = isSetAside(verdict.decision, policy, session.agent, now) ? verdict.decision : null;
  const decision = would ? "ALLOW" : verdict.decision;
  const seen = examined.subject.parts?.() ?? [];
  const record: CallRecord = {
    reasons,
    destinations,
    requirements,
    waivedBy: verdict.waivedBy,
    intent: intentExcerpt(seen, question.turn),
    rationale: examined.rationale,
    suspends: request.suspends,
    toolCall: request.toolCall,
    definition: request.definition,
  };
  const [status, gatedStatus] = [firstStatus(decision), firstStatus(verdict.decision)];
  const settings = policy.tools.get(tool);
  const redeemWithin = settings?.redeem_within ?? DEFAULT_REDEEM_SECONDS;
  const expiresAt =
    status === "pending"
      ? secondsAfter(now, settings?.expires_in ?? 0)
      : deadline(now, status === "approved" ? redeemWithin : 0, session);
  let call: CallRow = {
    id: newCallId(now),
    sessionId,
    rootId: session.rootId,
    originId: session.originId,
    idempotencyKey: request.idempotencyKey ?? null,
    agent: session.agent,
    principalId: session.principalId,
    tenant: session.tenant,
    turn: question.turn,
    trigger: question.trigger,
    partsHeld: staged.family.parts.length,
    tool,
    pattern: settings?.pattern ?? null,
    effect: settings?.effect ?? null,
    argsJson: request.argsJson,
    argsDigest: request.argsDigest,
    submittedDigest: request.argsDigest,
    factsJson: request.factsJson,
    factsDigest: request.factsDigest,
    clean: question.clean,
    repeated: isRepeat,
    recordJson: JSON.stringify(record),
    basisJson: status === "approved" && !would ? JSON.stringify(verdict.basis) : null,
    ...analysisColumns(adviceFor(examined, gatedStatus === "pending", isRepeat)),
    grantId: would ? null : (verdict.grantId ?? null),
    decision,
    would,
    status,
    cancelCause: null,
    policyVersion: policy.version,
    comment: null,
    createdAt: now,
    expiresAt,
    escalatesAt: status === "pending" ? nextEscalation(requirements, now) : null,
    decidedAt: status === "pending" ? null : now,
    redeemedAt: null,
    redeemedBy: null,
    redemptionKey: null,
    sensitiveBytes: verdict.sensitive?.bytes ?? null,
    outcomeJson: null,
    takeBacks: null,
    erased: null,
  };
  if (gatedStatus === "denied") {
    if (!examined.refusal) throw new Error("A refused call must be masked before it is stored.");
    const { masked, submittedDigest } = examined.refusal;
    Object.assign(call, maskedColumns(record, masked), { submittedDigest });
  }
  const submitted = callEvent(call, "call.submitted", decision, {
    // First: the roll-up of figures reads only what precedes it.
    args_digest: call.argsDigest,
    reasons: [...new Set(reasons.map((reason) => reason.code))],
    ...(verdict.waivedBy && { waived_by: verdict.waivedBy }),
    ...(verdict.sensitive && { detectors: verdict.sensitive.detectors }),
    source_count: seen.length,
    sources: seen.slice(-AUDITED_SOURCES).map(({ prepared }) => auditedSource(prepared.part)),
  });
  const happened = [...staged.events, submitted];
  let redemption: Redemption | undefined;
  // With no resource to check and no destination to note, the submit's own commit is the redemption too.
  const isPlain = decision === "ALLOW" && !settings?.resourceRule && destinations.length === 0;
  if (request.redeem && actor.type === "app_key" && isPlain) {
    const spent = spend(call, { actor, idempotencyKey: request.redeem }, now);
    call = spent.call;
    happened.push(spent.event);
    redemption = redemptionOf(policy, call, session.principal, request.args);
  }
  let family = staged.rows.length > 0 ? staged.family : view.family;
  const exposes = decision === "ALLOW" && isExposedBy(family, settings);
  if (exposes)
    family = { ...family, revision: view.family.revision + 1, root: { ...family.root, exposed: true } };
  const by = { actor, at: now, policyVersion: policy.version };
  return {
    epoch: control.epoch,
    revision: view.family.revision,
    repeatKey: status === "denied" || isRepeat ? undefined : examined.findings.repeatKey,
    call,
    readers: status === "pending" ? readersOf(requirements, session.principal) : undefined,
    parts: staged.rows,
    events: happened.map((event) => eventRow(event, by)),
    exposes,
    family,
    redemption,
  };
}
