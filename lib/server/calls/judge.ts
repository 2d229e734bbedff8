import { warmUpForScan } from "@/lib/core/dlp/warm-up";
import { findValue } from "@/lib/core/egress/allowlist";
import { notFound } from "@/lib/core/errors";
import type { CompiledPolicy } from "@/lib/core/gate/compiled-policy";
import { decide } from "@/lib/core/gate/decide";
import { type History, NO_HISTORY, type Verdict } from "@/lib/core/gate/types";
import { once } from "@/lib/core/once";
import { analyzeCall } from "@/lib/core/provenance/analyze-call";
import { isLikelyFileName } from "@/lib/core/provenance/inner-values";
import type { PreparedPart } from "@/lib/core/provenance/prepare-part";
import { warmUpForTrace } from "@/lib/core/provenance/warm-up";
import type { CheckedDestination, ToolDefinition } from "@/lib/core/schema/call";
import type { JsonObject } from "@/lib/core/schema/common";
import type { Effect } from "@/lib/core/schema/policy";
import type { Trigger } from "@/lib/core/schema/session";
import type { GateStep } from "@/lib/core/schema/simulation";
import type { Analysis } from "@/lib/core/schema/trace";
import type { Call as CallRow } from "@/lib/server/db/generated/client";
import { type Family, partsSeen } from "@/lib/server/sessions/family";
import type { Control } from "@/lib/server/store/control";
import { ColdFamily, isCold } from "@/lib/server/store/when-warm";
import { recordOf } from "./record";

/** A call, and the point in its session's life at which it was submitted. */
export interface Subject extends Pick<CallRow, "sessionId" | "tool" | "turn" | "trigger" | "partsHeld"> {
  args: JsonObject;
  definition?: ToolDefinition;
}

export interface Judgement {
  verdict: Verdict;
  steps: GateStep[];
  effect: Effect | null;
  /** Whether the gate needed the trace. */
  wasTraced: boolean;
  /** Traces the call, at most once. */
  analyze(): Analysis;
}

export interface Moment {
  control: Control;
  now: Date;
}

export function subjectOf(call: CallRow): Subject {
  return { ...call, args: JSON.parse(call.argsJson), definition: recordOf(call).definition };
}

export function analyze(
  { policy, now }: { policy: CompiledPolicy; now: Date },
  family: Family,
  subject: Subject,
  { effect, destinations }: { effect: Effect | null; destinations: CheckedDestination[] },
): Analysis {
  const { tool, args, turn } = subject;
  const parts = partsSeen(family, subject.sessionId, subject.partsHeld);
  const warmUp = warmUpForTrace(parts, turn);
  if (warmUp) throw new ColdFamily(family, warmUp);
  const description = policy.tools.get(tool)?.description;
  const analysis = analyzeCall({ tool, description, args, turn, effect, destinations, parts });
  const sender = { agent: family.sessions.get(subject.sessionId)?.agent, tool, now };
  for (const value of analysis.trace.flatMap((row) => row.values ?? [])) {
    if (value.kind === "number" || isLikelyFileName(value.text)) continue;
    value.listed = findValue(policy.allowlist, { kind: value.kind, value: value.text }, sender) !== undefined;
  }
  return analysis;
}

function partsToScan(family: Family, subject: Subject): PreparedPart[] {
  const parts = partsSeen(family, subject.sessionId, subject.partsHeld);
  const warmUp = warmUpForScan(parts);
  if (warmUp) throw new ColdFamily(family, warmUp);
  return parts;
}

/** Puts a call to the gate. This and `analyze` throw `ColdFamily`, so they run in a step or under `whenWarm`. */
export function judge(
  { control, now }: Moment,
  family: Family,
  subject: Subject,
  history: History = NO_HISTORY,
): Judgement {
  const session = family.sessions.get(subject.sessionId);
  if (!session) throw notFound("session");
  const { policy, killSwitches } = control;
  const effect = policy.tools.get(subject.tool)?.effect ?? null;
  let analysis: Analysis | undefined;
  const analyzeOnce = (destinations: CheckedDestination[]): Analysis => {
    analysis ??= analyze({ policy, now }, family, subject, { effect, destinations });
    return analysis;
  };
  const { agent, principal, tools } = session;
  const steps: GateStep[] = [];
  // The gate turns any throw into a refusal, and cold parts are no reason for one.
  let cold: ColdFamily | undefined;
  const noticingCold = <Value>(work: () => Value): Value => {
    try {
      return work();
    } catch (error) {
      if (isCold(error)) cold = error;
      throw error;
    }
  };
  const verdict = decide({
    policy,
    killSwitches,
    session: { agent, principal, tools, trigger: subject.trigger as Trigger },
    tool: subject.tool,
    args: subject.args,
    now,
    history,
    definition: subject.definition,
    parts: once(() => noticingCold(() => partsToScan(family, subject))),
    observe: (step) => steps.push(step),
    analyze: (destinations) => noticingCold(() => analyzeOnce(destinations)),
  });
  if (cold) throw cold;
  return {
    verdict,
    steps,
    effect,
    wasTraced: analysis !== undefined,
    analyze: () => analyzeOnce(verdict.destinations),
  };
}
