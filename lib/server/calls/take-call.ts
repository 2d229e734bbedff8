// Taking a call and passing it on only sort the queue. Neither changes who may decide.
import { statusAt } from "@/lib/core/calls/life-cycle";
import { mayPass, needs, standingTakers, without, wouldHelp } from "@/lib/core/calls/queue";
import { AppError, fieldError } from "@/lib/core/errors";
import type { Colleague } from "@/lib/core/schema/queue";
import type { PersonActor } from "@/lib/server/actors/actor";
import { presentPerson, statusOf } from "@/lib/server/actors/standing";
import type { Tx } from "@/lib/server/db/database";
import type { Call as CallRow } from "@/lib/server/db/generated/client";
import { commit, type Step } from "@/lib/server/store/commit";
import { callsChanged } from "@/lib/server/store/notices";
import type { Runtime } from "@/lib/server/store/runtime";
import { findCall } from "./find-call";
import { type WaitingCall, waitingCalls } from "./needs-me";
import { callEvent } from "./record";

const TAKEN_MS = 10 * 60_000;

interface Found {
  call: CallRow;
  waiting: WaitingCall;
}

async function findWaiting(
  runtime: Runtime,
  at: { tx: Tx; now: Date },
  person: PersonActor,
  id: string,
): Promise<Found> {
  const call = await findCall(at.tx, person, id);
  const [waiting] = await waitingCalls(runtime, at, [id]);
  if (waiting) return { call, waiting };
  throw new AppError("not_pending", `This call is no longer pending: it is ${statusAt(call, at.now)}.`);
}

/** For at most half the time that the call has left, so that the others get it back before it expires. */
async function assign(step: Step, call: CallRow, userId: string, passedBy: string | null): Promise<void> {
  const now = step.now.getTime();
  const terms = { passedBy, until: new Date(now + Math.min(TAKEN_MS, (call.expiresAt.getTime() - now) / 2)) };
  const key = { callId: call.id, userId };
  await step.tx.callTaker.upsert({
    where: { callId_userId: key },
    create: { ...key, ...terms },
    update: terms,
  });
  step.announce(callsChanged([call.id]));
}

function takenByOthers(waiting: WaitingCall): AppError {
  const names = standingTakers(waiting).map(({ email }) => email);
  return new AppError("conflict", `This call is taken by ${names.join(" and ")}.`);
}

export function takeCall(runtime: Runtime, person: PersonActor, id: string): Promise<void> {
  return commit(runtime, { actor: person, call: id }, async (step) => {
    const { call, waiting } = await findWaiting(runtime, step, person, id);
    if (!wouldHelp(person, waiting))
      throw new AppError("forbidden", "This call does not need your approval, so you cannot take it.");
    if (!needs(person, waiting)) throw takenByOthers(waiting);
    await assign(step, call, person.id, null);
    step.audit(callEvent(call, "call.taken"));
  });
}

export function releaseCall(runtime: Runtime, person: PersonActor, id: string): Promise<void> {
  return commit(runtime, { actor: person, call: id }, async (step) => {
    const call = await findCall(step.tx, person, id);
    const { count } = await step.tx.callTaker.deleteMany({ where: { callId: id, userId: person.id } });
    if (count === 0) return;
    step.audit(callEvent(call, "call.released"));
    step.announce(callsChanged([id]));
  });
}

/** The others who can sign in, and whose approval would count. */
async function recipients(
  { settings }: Runtime,
  tx: Tx,
  person: PersonActor,
  waiting: WaitingCall,
): Promise<Colleague[]> {
  if (!mayPass(person, waiting))
    throw new AppError("forbidden", "Only an admin, or someone who may decide this call, can pass it on.");
  const users = await tx.user.findMany({ where: { id: { not: person.id } }, orderBy: { name: "asc" } });
  return users
    .filter(
      (user) =>
        ["active", "invited"].includes(statusOf(user, settings)) && wouldHelp(presentPerson(user), waiting),
    )
    .map(({ id, name, email }) => ({ id, name, email }));
}

export async function listRecipients(
  runtime: Runtime,
  person: PersonActor,
  id: string,
): Promise<Colleague[]> {
  const tx = runtime.db.prisma;
  const { waiting } = await findWaiting(runtime, { tx, now: new Date() }, person, id);
  return recipients(runtime, tx, person, waiting);
}

export function passCall(runtime: Runtime, person: PersonActor, id: string, to: string): Promise<void> {
  return commit(runtime, { actor: person, call: id }, async (step) => {
    const { call, waiting } = await findWaiting(runtime, step, person, id);
    if (!(await recipients(runtime, step.tx, person, waiting)).some((one) => one.id === to))
      throw fieldError("/to", "Must be another person whose approval this call still needs");
    const recipient = presentPerson(await step.tx.user.findUniqueOrThrow({ where: { id: to } }));
    // Whoever passed a call may change their mind, and an admin may move any.
    const given = waiting.takings
      .filter(({ userId, passedBy }) => [userId, passedBy].includes(person.id))
      .map(({ userId }) => userId);
    const isFree = needs(recipient, without(waiting, given));
    if (!isFree && person.role !== "admin") throw takenByOthers(without(waiting, given));
    await step.tx.callTaker.deleteMany({ where: { callId: id, userId: isFree ? { in: given } : undefined } });
    await assign(step, call, to, person.id);
    step.audit(callEvent(call, "call.passed", "ok", { to }));
  });
}
