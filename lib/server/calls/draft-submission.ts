import { isAppError } from "@/lib/core/errors";
import { repeatKey } from "@/lib/core/gate/grounding";
import type { History } from "@/lib/core/gate/types";
import type { PreparedPart } from "@/lib/core/provenance/prepare-part";
import type { CallStatus, Decision, SubmitCall } from "@/lib/core/schema/call";
import type { Redemption } from "@/lib/core/schema/confirmation";
import type { Analysis } from "@/lib/core/schema/trace";
import type { AppActor, TokenActor } from "@/lib/server/actors/actor";
import { assertStillValid } from "@/lib/server/actors/key-index";
import type { Tx } from "@/lib/server/db/database";
import type { Call as CallRow } from "@/lib/server/db/generated/client";
import { type Family, openSessionFor, partsSeen } from "@/lib/server/sessions/family";
import { INTENT_EXCERPT } from "@/lib/server/sessions/intent";
import { auditedSource, stageParts } from "@/lib/server/sessions/stage-parts";
import type { Control } from "@/lib/server/store/control";
import { eventRow } from "@/lib/server/store/event";
import { isCold } from "@/lib/server/store/when-warm";
import { newCallId } from "./call-ids";
import type { Submission } from "./group-commit";
import { type Judgement, judge } from "./judge";
import { warnOfNewDestinations } from "./known-destinations";
import { analysisColumns, type CallRecord, callEvent, deadline } from "./record";

/** A call's event names its newest sources. The `provenance.added` events name them all. */
const AUDITED_SOURCES = 16;
/** Past this, tracing would keep a refusal waiting. */
const LARGE_ARGS_LENGTH = 64 * 1024;

export interface SubmitRequest extends SubmitCall {
  actor: AppActor | TokenActor;
  sessionId: string;
  idempotencyKey: string | undefined;
  argsJson: string;
  argsDigest: string;
}

export interface Draft extends Submission {
  /** The family as it will be once the draft is stored. */
  family: Family;
  redemption?: Redemption;
}

interface Place {
  tx: Tx;
  control: Control;
  now: Date;
  history?: History;
}

function statusAfter(decision: Decision): CallStatus {
  if (decision === "ALLOW") return "approved";
  return decision === "REQUIRE_HUMAN_APPROVAL" ? "pending" : "denied";
}

function analysisAtSubmit(
  { verdict, wasTraced, analyze }: Judgement,
  argsJson: string,
): Analysis | undefined {
  // What neither the gate nor a list of refusals needs is traced when someone reads it.
  const isLargeRefusal = verdict.decision.startsWith("DENY") && argsJson.length > LARGE_ARGS_LENGTH;
  if ((verdict.decision === "ALLOW" || isLargeRefusal) && !wasTraced) return undefined;
  try {
    return analyze();
  } catch (error) {
    // A refusal is stored and audited, also when what made the gate fail makes the tracer fail.
    if (verdict.decision.startsWith("DENY") && !isAppError(error) && !isCold(error)) return undefined;
    throw error;
  }
}

/** Each value of a repeat is the user's own, so the trace alone would call it low risk. */
function warnOfRepeat(analysis: Analysis): Analysis {
  const warning = {
    code: "repeat",
    message: "The agent has already made this call in this turn. It may run twice.",
  };
  return {
    ...analysis,
    risk: analysis.risk === "low" ? "medium" : analysis.risk,
    warnings: [warning, ...analysis.warnings],
  };
}

function intentExcerpt(parts: PreparedPart[], turn: number): string {
  return parts.findLast(({ part }) => part.turn === turn)?.part.content.slice(0, INTENT_EXCERPT) ?? "";
}

/** Judges a call against one view of the world and lays out its rows, without storing anything. */
export async function draftSubmission(at: Place, before: Family, request: SubmitRequest): Promise<Draft> {
  const { tx, control, now } = at;
  const { policy } = control;
  const { actor, sessionId, tool } = request;
  const session = openSessionFor(actor, before, sessionId, at);
  const inputs = request.provenance ?? [];
  const staged = await stageParts({
    tx,
    actor,
    policy,
    family: before,
    session,
    now,
    inputs,
    path: "/provenance",
  });
  const { family } = staged;
  const { turn, trigger } = family.root;
  const partsHeld = family.parts.length;
  const judged = judge(
    at,
    family,
    { sessionId, tool, args: request.args, definition: request.definition, turn, trigger, partsHeld },
    at.history,
  );
  const { verdict, effect } = judged;
  const { decision, reasons, destinations, requirements } = verdict;
  let analysis = analysisAtSubmit(judged, request.argsJson);
  if (analysis && decision === "REQUIRE_HUMAN_APPROVAL") {
    analysis = await warnOfNewDestinations(tx, session.agent, destinations, analysis);
    if (at.history?.isRepeat) analysis = warnOfRepeat(analysis);
  }

  const seen = partsSeen(family, sessionId);
  const record: CallRecord = {
    reasons,
    destinations,
    requirements,
    listedUntil: verdict.listedUntil,
    intent: intentExcerpt(seen, turn),
    rationale: request.rationale,
    definition: request.definition,
  };
  const status = statusAfter(decision);
  const settings = policy.tools.get(tool);
  const seconds =
    status === "pending" ? settings?.expires_in : status === "approved" ? settings?.redeem_within : 0;
  const call: CallRow = {
    id: newCallId(now),
    sessionId,
    rootId: session.rootId,
    idempotencyKey: request.idempotencyKey ?? null,
    agent: session.agent,
    principalId: session.principalId,
    tenant: session.tenant,
    turn,
    trigger,
    partsHeld,
    tool,
    effect,
    argsJson: request.argsJson,
    argsDigest: request.argsDigest,
    submittedDigest: request.argsDigest,
    recordJson: JSON.stringify(record),
    ...analysisColumns(analysis),
    grantId: verdict.grantId ?? null,
    decision,
    status,
    cancelCause: null,
    policyVersion: policy.version,
    comment: null,
    createdAt: now,
    expiresAt: deadline(now, seconds ?? 0, session),
    decidedAt: status === "pending" ? null : now,
    redeemedAt: null,
    redeemedBy: null,
    redemptionKey: null,
    sensitiveBytes: verdict.sensitive?.bytes ?? null,
    outcomeJson: null,
    erased: null,
  };
  const submitted = callEvent(call, "call.submitted", decision, {
    // First: the roll-up of figures reads only what precedes it.
    args_digest: call.argsDigest,
    reasons: [...new Set(verdict.reasons.map((reason) => reason.code))],
    ...(verdict.sensitive && { detectors: verdict.sensitive.detectors }),
    source_count: seen.length,
    sources: seen.slice(-AUDITED_SOURCES).map(({ part }) => auditedSource(part)),
  });
  const happened = [...staged.events, submitted];
  let redemption: Redemption | undefined;
  // With no resource to check and no destination to note, the submit's own commit is the redemption too.
  const isPlain = decision === "ALLOW" && !settings?.resourceRule && destinations.length === 0;
  if (request.redeem && actor.type === "app_key" && isPlain) {
    Object.assign(call, {
      status: "redeemed",
      redeemedAt: now,
      redeemedBy: actor.lineId,
      redemptionKey: request.redeem,
    });
    happened.push(callEvent(call, "confirmation.redeemed"));
    redemption = {
      call_id: call.id,
      principal: session.principal,
      args: request.args,
      fields: settings?.fields,
    };
  }
  const by = { actor, at: now, policyVersion: policy.version };
  const events = happened.map((event) => eventRow(event, by));
  const isFirst = settings?.approval === "ungrounded" && status !== "denied" && !at.history?.isRepeat;
  return {
    epoch: control.epoch,
    revision: before.revision,
    repeatKey: isFirst ? repeatKey(settings, request.args) : undefined,
    call,
    parts: staged.rows,
    events,
    family,
    redemption,
  };
}

/** A draft against a family that may be out of date. Null if the call must be judged under its family's lock. */
export async function draftFromCache(
  at: Place,
  family: Family,
  request: SubmitRequest,
): Promise<Draft | null> {
  try {
    assertStillValid(request.actor, at.control);
    const draft = await draftSubmission(at, family, request);
    // A remembered approval might allow it.
    return draft.call.status === "pending" && family.sessions.get(request.sessionId)?.hasGrants
      ? null
      : draft;
  } catch (error) {
    // A refusal may rest on an old view, such as a lifetime that another replica has since renewed.
    if (isAppError(error)) return null;
    throw error;
  }
}
