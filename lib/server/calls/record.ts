import type { MaskedField } from "@/lib/core/calls/mask-call";
import type { Basis } from "@/lib/core/gate/basis";
import { escalationsMade, withEscalations } from "@/lib/core/gate/escalation";
import { distinctRequirements } from "@/lib/core/gate/requirements";
import type { Verdict } from "@/lib/core/gate/types";
import type { CallEdit, Requirement, ToolDefinition } from "@/lib/core/schema/call";
import type { JsonObject } from "@/lib/core/schema/common";
import { type Analysis, Risk } from "@/lib/core/schema/trace";
import type { Call as CallRow } from "@/lib/server/db/generated/client";
import type { NewEvent } from "@/lib/server/store/event";

/** The parts of a call that are only ever read whole. For an observed call, they are those of the verdict set aside. */
export interface CallRecord extends Pick<Verdict, "reasons" | "destinations" | "requirements" | "waivedBy"> {
  /** The start of the turn's intent, for the inbox and its search. */
  intent: string;
  /** What the gate has come to ask of a waiting call besides. Unlike `requirements`, it can be taken away again. */
  alsoAsked?: Requirement[];
  /** Set on a waiting call that the policy has come to refuse. */
  isRefused?: true;
  rationale?: string;
  /** As submitted. */
  suspends?: boolean;
  /** A digest of the id that the model gave the call. */
  toolCall?: string;
  definition?: ToolDefinition;
  /** Kept once a reviewer has edited the arguments. */
  submittedArgs?: JsonObject;
  edits?: CallEdit[];
  /** What was masked in a call that the gate refused, or would have. Version 0.1.0 stored them unmasked, and without this. */
  masked?: MaskedField[];
}

/** By the gate, and not by a person. */
export function wasRefused({ decision }: { decision: string }): boolean {
  return decision.startsWith("DENY");
}

/** Whether it may run although its tool or arguments are stored masked. Nobody edits an observed call. */
export function runsUnmasked(call: Pick<CallRow, "would" | "argsDigest" | "submittedDigest">): boolean {
  return call.would !== null && call.submittedDigest !== call.argsDigest;
}

/** Writing a trace with more rows and matches than this would keep a kill switch waiting. */
const LARGEST_STORED_TRACE = 5000;

/** A very large trace is left out, and worked out again when someone reads the call. */
export function analysisColumns(analysis: Analysis | undefined): Pick<CallRow, "analysisJson" | "riskRank"> {
  if (!analysis) return { analysisJson: null, riskRank: -1 };
  const size = analysis.trace.reduce(
    (sum, row) => sum + 1 + row.matches.length + (row.values?.length ?? 0),
    0,
  );
  const stored = size > LARGEST_STORED_TRACE ? { ...analysis, trace: undefined } : analysis;
  return { analysisJson: JSON.stringify(stored), riskRank: Risk.options.indexOf(analysis.risk) };
}

/** What was stored of the call's analysis: nothing, all but the trace, or all. */
export function storedAnalysis({ analysisJson }: Pick<CallRow, "analysisJson">): Partial<Analysis> {
  return analysisJson === null ? {} : JSON.parse(analysisJson);
}

export function recordOf(call: Pick<CallRow, "recordJson">): CallRecord {
  return JSON.parse(call.recordJson);
}

/** All that is asked of a waiting call, as of the last time that it was judged. */
export function askedNow({ requirements, alsoAsked = [] }: CallRecord): Requirement[] {
  return distinctRequirements([
    ...requirements,
    ...withEscalations(alsoAsked, escalationsMade(requirements)),
  ]);
}

export function factsOf({ factsJson }: Pick<CallRow, "factsJson">): JsonObject | undefined {
  return factsJson === null ? undefined : JSON.parse(factsJson);
}

export function basisOf({ basisJson }: Pick<CallRow, "basisJson">): Basis | null {
  return basisJson === null ? null : JSON.parse(basisJson);
}

export type AuditedCall = Pick<
  CallRow,
  "id" | "sessionId" | "agent" | "tool" | "pattern" | "effect" | "would" | "sensitiveBytes"
>;

/** The events that settle whether a call's data leaves. */
const COUNTS_BYTES = new Set([
  "call.submitted",
  "confirmation.redeemed",
  "call.denied",
  "call.expired",
  "call.cancelled",
]);

export function callEvent(
  call: AuditedCall,
  action: string,
  result?: string,
  details?: JsonObject,
): NewEvent {
  // Unless the policy spells it out, a tool's name is the agent's own text. One without an effect is not in it at all.
  const tool = call.effect === null ? null : (call.pattern ?? call.tool);
  const isCounted = call.sensitiveBytes !== null && COUNTS_BYTES.has(action);
  return {
    action,
    resource: { type: "call", id: call.id },
    result,
    sessionId: call.sessionId,
    details: {
      agent: call.agent,
      tool,
      ...(call.would && { would: call.would }),
      ...(isCounted && { sensitive_bytes: call.sensitiveBytes }),
      ...details,
    },
  };
}

export function secondsAfter(time: Date, seconds: number): Date {
  return new Date(time.getTime() + seconds * 1000);
}

/** Seconds from now, but not past the end of the session. */
export function deadline(now: Date, seconds: number, session: { expiresAt: Date }): Date {
  return new Date(Math.min(now.getTime() + seconds * 1000, session.expiresAt.getTime()));
}

export function waitedMs(call: Pick<CallRow, "createdAt">, until: Date): number {
  return Math.max(0, until.getTime() - call.createdAt.getTime());
}
