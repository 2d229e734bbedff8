import type { Call as CallRow } from "@/lib/db/generated/client";
import { notFound } from "@/lib/errors";
import { decide } from "@/lib/gate/decide";
import type { Verdict } from "@/lib/gate/types";
import { analyzeCall } from "@/lib/provenance/analyze-call";
import type { CheckedDestination } from "@/lib/schema/call";
import type { JsonObject } from "@/lib/schema/common";
import type { Effect } from "@/lib/schema/policy";
import type { Trigger } from "@/lib/schema/session";
import type { Analysis } from "@/lib/schema/trace";
import { type Family, partsSeen } from "@/lib/sessions/family";
import type { Control } from "@/lib/store/control";

/** A call, and the point in its session's life at which it was submitted. */
export interface Subject extends Pick<CallRow, "sessionId" | "tool" | "turn" | "trigger" | "partsHeld"> {
  args: JsonObject;
}

export interface Judgement {
  verdict: Verdict;
  effect: Effect | null;
  /** Undefined for an allowed call whose decision did not depend on it. It is then traced when it is read. */
  analysis: Analysis | undefined;
}

export function subjectOf(call: CallRow): Subject {
  return { ...call, args: JSON.parse(call.argsJson) };
}

export function analyze(
  family: Family,
  subject: Subject,
  { effect, destinations }: { effect: Effect | null; destinations: CheckedDestination[] },
): Analysis {
  const parts = partsSeen(family, subject.sessionId, subject.partsHeld);
  return analyzeCall({
    tool: subject.tool,
    args: subject.args,
    turn: subject.turn,
    effect,
    destinations,
    parts,
  });
}

/** Puts a call to the gate. */
export function judge(
  { control, now }: { control: Control; now: Date },
  family: Family,
  subject: Subject,
): Judgement {
  const session = family.sessions.get(subject.sessionId);
  if (!session) throw notFound("session");
  const effect = control.policy.tools.get(subject.tool)?.effect ?? null;
  let analysis: Analysis | undefined;
  const analyzeOnce = (destinations: CheckedDestination[]): Analysis => {
    analysis ??= analyze(family, subject, { effect, destinations });
    return analysis;
  };
  const { agent, principal, tools } = session;
  const verdict = decide({
    policy: control.policy,
    killSwitches: control.killSwitches,
    session: { agent, principal, tools, trigger: subject.trigger as Trigger },
    tool: subject.tool,
    args: subject.args,
    now,
    analyze: analyzeOnce,
  });
  if (verdict.decision !== "ALLOW") analyzeOnce(verdict.destinations);
  return { verdict, effect, analysis };
}

/** What the gate would say today of a stored call, given the parts that were held at its submit. */
export function judgeStored(at: { control: Control; now: Date }, family: Family, call: CallRow): Judgement {
  return judge(at, family, subjectOf(call));
}
