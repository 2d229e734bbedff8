import type { AuditEvent } from "@/lib/core/schema/audit";
import type { Call, SubmittedCall } from "@/lib/core/schema/call";
import type { JsonObject } from "@/lib/core/schema/common";
import type { Limit } from "@/lib/core/schema/policy";

/** What a party asked for. A retry repeats its `key`. */
export type Request = Asked & {
  /** Names the sessions of one key that the suite revokes, on every request that is about them. */
  crowd?: string;
};

type Asked =
  /** `demote` resumes a session without its principal's role, and `key` makes or rotates a key. */
  | { op: "open" | "demote" | "inbox" | "probe" | "key" | "use-key" }
  | { op: "revoke"; keyId: string }
  | { op: "submit"; sessionId: string; key: string; tool: string; args: JsonObject; redeem: boolean }
  | { op: "wait" | "outcome"; callId: string }
  /** `args` are those that the reviewer saw, or their edit. */
  | { op: "decide"; callId: string; approve: boolean; args: JsonObject }
  | { op: "redeem"; sessionId: string; callId: string; key: string; tool: string; args: JsonObject }
  /** A kill switch or a tighter policy that stops `tools`, or its lifting. */
  | { op: "kill" | "policy"; stop: boolean; tools: string[] };

export type Reply = Partial<SubmittedCall> & { code?: string; version?: number; log?: string };

/** Times are milliseconds on the suite's one monotonic clock. */
export interface Span {
  from: number;
  to: number;
}

/** One attempt, from its sending to its answer. Without an answer, `status` is null. */
export type Exchange = Request & Span & { replica: number; status: number | null; reply: Reply };
export type ExchangeOf<Op extends Request["op"]> = Exchange & { op: Op };

export const FAULT_KINDS = [
  "sigkill",
  "sigterm",
  "cut-revocation",
  "postgres-stop",
  "postgres-freeze",
  "cut-listen",
  "cut-connections",
  "kill-switch",
  "policy",
  "clock-back",
  "clock-forward",
] as const;
export type FaultKind = (typeof FAULT_KINDS)[number];

/** These replicas' time of day is off by this much, until it is put right. */
export interface ClockStep {
  replicas: number[];
  offsetMs: number;
}

export interface Fault extends Span {
  kind: FaultKind;
  /** The one that is stopped. */
  replica?: number;
  step?: ClockStep;
  /** The part of the fault in which the database certainly could not answer. */
  away?: Span;
  /** When every running replica had answered from the database again; null if one never did. */
  recoveredAt?: number | null;
}

export interface History {
  /** The machine's time of day when the monotonic clock showed 0. */
  startedAt: number;
  exchanges: Exchange[];
  faults: Fault[];
  /** What replicas printed that ended unasked, or ended badly when asked. */
  crashes: string[];
  /** The tools that the policy lets run without a person. */
  unattended: string[];
  /** Each is for one principal, and has a window longer than the run. */
  limits: Limit[];
  /** As stored at the end; events oldest first. */
  calls: Call[];
  events: AuditEvent[];
}

export function only<Op extends Request["op"]>(history: History, ...ops: Op[]): ExchangeOf<Op>[] {
  return history.exchanges.filter((one): one is ExchangeOf<Op> => ops.includes(one.op as Op));
}

export function isAcknowledged({ status }: Exchange): boolean {
  return status !== null && status < 300;
}

/** Such a request may or may not have taken effect. */
export function isInDoubt({ status }: { status: number | null }): boolean {
  return status === null || status === 429 || status >= 500;
}

export function overlap(a: Span, b: Span): number {
  return Math.min(a.to, b.to) - Math.max(a.from, b.from);
}

export function contains(outer: Span, inner: Span): boolean {
  return outer.from <= inner.from && inner.to <= outer.to;
}

export function summarize({ op, replica, from, to, status, reply }: Exchange): string {
  const answer = status === null ? "no answer" : `${status} ${reply.code ?? ""}`.trim();
  return `${op} at replica ${replica}, ${Math.round(from)} to ${Math.round(to)} ms (${answer})`;
}
