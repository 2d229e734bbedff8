// A call is examined outside all locks, since that can take seconds. The step that acts on the findings checks
// that what they rest on is still so, and otherwise starts over.
import { notFound, overloaded } from "@/lib/core/errors";
import { isCurrent } from "@/lib/core/gate/basis";
import type { CompiledLimit } from "@/lib/core/gate/compiled-policy";
import { decide } from "@/lib/core/gate/decide";
import type { UsableGrant } from "@/lib/core/gate/grants";
import type { Findings, History, Question, Verdict } from "@/lib/core/gate/types";
import { once } from "@/lib/core/once";
import type { ToolDefinition } from "@/lib/core/schema/call";
import type { JsonObject } from "@/lib/core/schema/common";
import type { Trigger } from "@/lib/core/schema/session";
import type { Analysis } from "@/lib/core/schema/trace";
import type { Actor } from "@/lib/server/actors/actor";
import { assertStillValid } from "@/lib/server/actors/key-index";
import type { Tx } from "@/lib/server/db/database";
import type { Call as CallRow } from "@/lib/server/db/generated/client";
import type { Entry, Spender } from "@/lib/server/limits/counted-calls";
import { whenCounted } from "@/lib/server/limits/counters";
import { readTallies, type Tally, talliesOf, totalAhead } from "@/lib/server/limits/tallies";
import { type Family, heldBy } from "@/lib/server/sessions/family";
import { families } from "@/lib/server/sessions/family-cache";
import { familyStep } from "@/lib/server/sessions/family-step";
import type { Step } from "@/lib/server/store/commit";
import type { Control, Moment } from "@/lib/server/store/control";
import type { Runtime } from "@/lib/server/store/runtime";
import { runTask, type Subject } from "@/lib/server/tasks/run-task";
import { grantsBehind } from "./grants";
import { basisOf, factsOf, recordOf } from "./record";

const MOST_TRIES = 6;

/** Control, a family and the time, as they were read outside any lock. */
export interface View extends Moment {
  family: Family;
}

/** A call, and the point in its session's life at which it was submitted. */
export interface CallToJudge
  extends Pick<CallRow, "sessionId" | "tool" | "argsJson" | "turn" | "trigger" | "partsHeld" | "clean"> {
  args?: JsonObject;
  definition?: ToolDefinition;
  facts?: JsonObject;
  isRepeat?: boolean;
}

/** What was so at a stored call's submit stays so for it. */
export function asSubmitted(call: CallRow): CallRow & CallToJudge {
  const { definition, reasons } = recordOf(call);
  const isRepeat = call.repeated || reasons.some((reason) => reason.code === "repeat");
  return { ...call, definition, facts: factsOf(call), isRepeat };
}

export interface Examined {
  sessionId: string;
  subject: Subject;
  question: Question;
  findings: Findings;
}

export function limitsOn({ policy }: Control, tool: string): CompiledLimit[] {
  return policy.limitsOn(tool);
}

export function subjectOf({ policy }: Control, family: Family, call: CallToJudge): Subject {
  const parts = once(() => heldBy(family, call.sessionId, call.partsHeld));
  return { policy, argsJson: call.argsJson, args: call.args, family: family.root.id, parts };
}

export async function examineCall(
  runtime: Runtime,
  { control, family, now }: View,
  call: CallToJudge,
  grants: UsableGrant[] = [],
): Promise<Examined> {
  const { sessionId, tool, turn, definition, facts, clean, isRepeat = false } = call;
  const session = family.sessions.get(sessionId);
  if (!session) throw notFound("session");
  const { agent, principal, principalDigest } = session;
  const question: Question = {
    session: { agent, principal, principalDigest, hasTool: session.tools.has(tool) },
    tool,
    turn,
    trigger: call.trigger as Trigger,
    now,
    definition,
    facts,
    clean,
    isRepeat,
    grants,
  };
  const subject = subjectOf(control, family, call);
  return { sessionId, subject, question, findings: await runTask(runtime, "examine", subject, question) };
}

/** Traces the call, unless the gate has. */
export async function traceOf(
  runtime: Runtime,
  { subject, question, findings }: Examined,
): Promise<Analysis> {
  const { tool, turn, now, session, clean } = question;
  const effect = subject.policy.tools.get(tool)?.effect ?? null;
  const { destinations } = findings;
  findings.analysis ??= await runTask(runtime, "trace", subject, {
    tool,
    turn,
    now,
    clean,
    agent: session.agent,
    definition: question.definition,
    effect,
    destinations,
  });
  return findings.analysis;
}

export function isUpToDate(
  { sessionId, question, findings }: Examined,
  { control, family, now }: View,
): boolean {
  const session = family.sessions.get(sessionId);
  return (
    session?.tools.has(question.tool) === question.session.hasTool &&
    isCurrent(findings.basis, { policy: control.policy, principalDigest: session.principalDigest, now })
  );
}

/** Rolls a judged step back, and has it prepared again. */
export class OutOfDate extends Error {}

export async function freshView(runtime: Runtime, sessionId: string): Promise<View> {
  const { prisma } = runtime.db;
  const rootId = await families(runtime).rootOf(prisma, sessionId);
  const [family, control] = await Promise.all([
    families(runtime).load(prisma, rootId),
    runtime.control.fresh(),
  ]);
  return { control, family, now: new Date() };
}

/** Runs `attempt` on a fresh view until one is not `OutOfDate`. */
export async function untilCurrent<Result>(
  runtime: Runtime,
  sessionId: string,
  attempt: (view: View) => Promise<Result>,
): Promise<Result> {
  for (let tries = 0; tries < MOST_TRIES; tries++) {
    try {
      return await attempt(await freshView(runtime, sessionId));
    } catch (error) {
      if (!(error instanceof OutOfDate)) throw error;
    }
  }
  throw overloaded("changes to the policy or this session to keep up with");
}

/** A step under the family's lock, whose costly part `prepare` has done beforehand. Both may run again. */
export function judgedStep<Prepared, Result>(
  runtime: Runtime,
  options: { actor: Actor; sessionId: string; call?: string },
  prepare: (view: View) => Promise<Prepared>,
  work: (step: Step & View, prepared: Prepared) => Promise<Result>,
): Promise<Result> {
  return untilCurrent(runtime, options.sessionId, async (view) => {
    assertStillValid(options.actor, view.control);
    const prepared = await prepare(view);
    return familyStep(runtime, options, (step, family) => work({ ...step, family }, prepared));
  });
}

/** The tallies that a call to this tool would join. */
export function talliesFor(
  at: Moment,
  limits: CompiledLimit[],
  spender: Spender,
  { findings }: Examined,
): Tally[] {
  const tallies = talliesOf(at, limits, spender, findings);
  if (!tallies) throw new OutOfDate();
  return tallies;
}

export async function countsOf(
  at: { tx: Tx; now: Date },
  tallies: Tally[],
  lock: boolean,
): Promise<History["counts"]> {
  if (tallies.length === 0) return undefined;
  const totals = await readTallies(at, tallies, lock);
  return Object.fromEntries(tallies.map(({ limit }, index) => [limit.counter, totals[index] as string]));
}

/** What a call that has just been allowed or approved adds to its tallies. */
export function entriesFor(
  tallies: Tally[],
  { findings }: Examined,
  callId: string,
  now: Date,
): (Entry & Pick<Tally, "counter">)[] {
  return tallies.map(({ limit, counter, spender }) => {
    const amount = findings.amounts.get(limit.counter)?.size ?? "0";
    return { callId, counter, spender, at: now.getTime(), amount };
  });
}

/** A decided call has its place in the limits that it was judged under. Only newer ones have to be read for it. */
function unreadLimits(control: Control, call: CallRow): CompiledLimit[] {
  const counts = call.decidedAt ? basisOf(call)?.counts : undefined;
  return limitsOn(control, call.tool).filter(({ counter }) => counts?.[counter] === undefined);
}

/** Examines a stored call as of now, against the parts that were held at its submit. */
export async function examineStored(runtime: Runtime, view: View, call: CallRow): Promise<Examined> {
  await whenCounted(runtime, view.control, unreadLimits(view.control, call), call.decidedAt ?? view.now);
  const grants = await grantsBehind(runtime.db.prisma, call);
  return examineCall(runtime, { ...view, now: new Date() }, asSubmitted(call), grants);
}

async function countsForStored(
  at: View & { tx: Tx },
  call: CallRow,
  examined: Examined,
  lock: boolean,
): Promise<History["counts"]> {
  const { id, decidedAt } = call;
  const tallies = talliesFor(
    { ...at, now: decidedAt ?? at.now },
    unreadLimits(at.control, call),
    call,
    examined,
  );
  if (!decidedAt) return countsOf(at, tallies, lock);
  const counts = { ...basisOf(call)?.counts };
  for (const tally of tallies)
    counts[tally.limit.counter] = await totalAhead(at.tx, tally, { id, decidedAt });
  return counts;
}

/** What the gate says of a stored call at this moment. `lock` is for a step that may go on to approve it. */
export async function verdictOn(
  at: View & { tx: Tx },
  call: CallRow,
  examined: Examined,
  { lock = false }: { lock?: boolean } = {},
): Promise<Verdict> {
  if (!isUpToDate(examined, at)) throw new OutOfDate();
  const history = {
    grantIds: (await grantsBehind(at.tx, call)).map(({ id }) => id),
    counts: await countsForStored(at, call, examined, lock),
  };
  return decide({ ...examined, control: at.control, history });
}
