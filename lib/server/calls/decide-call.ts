import { AppError, fieldError, isAppError } from "@/lib/core/errors";
import { isSatisfied, whyBarred } from "@/lib/core/gate/requirements";
import { DEFAULT_REDEEM_SECONDS } from "@/lib/core/policy/compile";
import type { Decide, DeniedCalls, DenyCalls } from "@/lib/core/schema/call";
import { Remember } from "@/lib/core/schema/grant";
import { Risk } from "@/lib/core/schema/trace";
import type { PersonActor } from "@/lib/server/actors/actor";
import type { Call as CallRow } from "@/lib/server/db/generated/client";
import { type Family, openSessionFor, type Session } from "@/lib/server/sessions/family";
import { familyStep } from "@/lib/server/sessions/family-step";
import type { Step } from "@/lib/server/store/commit";
import { callsChanged } from "@/lib/server/store/notices";
import type { Runtime } from "@/lib/server/store/runtime";
import { editCall, type JudgedCall } from "./edit-call";
import { endSessions } from "./end-session";
import { findCall } from "./find-call";
import { createGrant } from "./grants";
import { callEvent, deadline, statusAt } from "./record";
import { canRemember, rejudge, requirementsNow } from "./rejudge";
import { approversOf } from "./votes";

interface Sitting {
  step: Step;
  family: Family;
  session: Session;
  person: PersonActor;
  input: Decide;
}

function assertCoherent({ decision, args, remember, end_session }: Decide): void {
  if (decision === "deny" && args) throw fieldError("/args", "Edited arguments go with an approval");
  if (decision === "deny" && remember) throw fieldError("/remember", "Only an approval can be remembered");
  if (decision === "approve" && end_session) throw fieldError("/end_session", "This goes with a denial");
}

function assertDecidable(call: CallRow, input: Decide, now: Date): void {
  const status = statusAt(call, now);
  if (status !== "pending")
    throw new AppError("not_pending", `This call is no longer pending: it is ${status}.`);
  if (input.args_digest !== call.argsDigest) {
    throw new AppError(
      "digest_mismatch",
      "The call's arguments are not the ones that you reviewed. Look at it again.",
    );
  }
}

function assertHasSay({ session, person }: Sitting, { call, judged }: JudgedCall): void {
  const barred = whyBarred(person, requirementsNow(call, judged), session.principal);
  if (barred) throw new AppError("forbidden", barred);
}

/** Judges the call as of now, since other approvals may have filled a limit, and checks that the person has a say. */
async function admit(sitting: Sitting, call: CallRow): Promise<JudgedCall> {
  const judged = await rejudge(sitting.step, sitting.family, call, { lock: true });
  assertHasSay(sitting, { call, judged });
  return { call, judged };
}

/** A person has one vote on a call. They may turn their approval into a denial, but not give it twice. */
async function castVote({ step, person, input }: Sitting, call: CallRow): Promise<void> {
  const key = { callId: call.id, userId: person.id };
  if (input.decision === "approve" && (await step.tx.vote.count({ where: key }))) {
    throw new AppError("conflict", "You have already approved this call. It needs another person.");
  }
  const vote = {
    argsDigest: call.argsDigest,
    decision: input.decision,
    comment: input.comment || null,
    createdAt: step.now,
  };
  await step.tx.vote.upsert({ where: { callId_userId: key }, create: { ...key, ...vote }, update: vote });
}

function auditVote({ step }: Sitting, call: CallRow, action: string, result: string): void {
  const details = {
    args_digest: call.argsDigest,
    waited_ms: step.now.getTime() - call.createdAt.getTime(),
    risk: Risk.options[call.riskRank] ?? null,
  };
  step.audit(callEvent(call, action, result, details));
}

async function deny(sitting: Sitting, call: CallRow): Promise<CallRow> {
  const { step, input } = sitting;
  await admit(sitting, call);
  await castVote(sitting, call);
  auditVote(sitting, call, "call.denied", "denied");
  const data = { status: "denied", decidedAt: step.now, comment: input.comment || null };
  const denied = await step.tx.call.update({ where: { id: call.id }, data });
  // The whole family, since a hijacked worker's parent would only hand the same text to another.
  if (input.end_session) await endSessions(step, [...sitting.family.sessions.keys()]);
  return denied;
}

async function approve(sitting: Sitting, reviewed: CallRow): Promise<CallRow> {
  const { step, family, session, person, input } = sitting;
  const admitted = await admit(sitting, reviewed);
  const { call, judged } = input.args ? await editCall(step, family, admitted, input.args) : admitted;
  if (input.args) assertHasSay(sitting, { call, judged });
  const overLimit =
    judged.verdict.decision === "DENY_POLICY" &&
    judged.verdict.reasons.find(({ code }) => code.startsWith("limit"));
  if (overLimit) throw new AppError("conflict", `This call cannot be approved now. ${overLimit.message}`);
  await castVote(sitting, call);
  const requirements = requirementsNow(call, judged);
  const isComplete = isSatisfied(requirements, await approversOf(step.tx, call), session.principal);
  if (input.remember) {
    if (!isComplete || !canRemember(call, judged)) {
      throw fieldError(
        "/remember",
        "A remembered approval cannot stand in for a rule, a data hold or a quorum",
      );
    }
    await createGrant(
      step,
      { person, session, call },
      input.remember === true ? Remember.parse({}) : input.remember,
    );
  }
  if (!isComplete) {
    auditVote(sitting, call, "call.voted", "pending");
    return call;
  }
  auditVote(sitting, call, "call.approved", "approved");

  const seconds = step.control.policy.tools.get(call.tool)?.redeem_within ?? DEFAULT_REDEEM_SECONDS;
  const expiresAt = deadline(step.now, seconds, session);
  const data = { status: "approved", decidedAt: step.now, comment: input.comment || null, expiresAt };
  return step.tx.call.update({ where: { id: call.id }, data });
}

export async function decideCall(
  runtime: Runtime,
  person: PersonActor,
  id: string,
  input: Decide,
): Promise<CallRow> {
  assertCoherent(input);
  const { sessionId } = await findCall(runtime.db.prisma, person, id);
  return familyStep(runtime, { actor: person, sessionId, call: id }, async (step, family) => {
    const call = await findCall(step.tx, person, id);
    assertDecidable(call, input, step.now);
    const session = openSessionFor(person, family, sessionId, step);
    step.announce(callsChanged([id]));
    return (input.decision === "deny" ? deny : approve)({ step, family, session, person, input }, call);
  });
}

/** Each denial stands on its own: a call that someone else has just decided is skipped, with the reason. */
export async function denyCalls(
  runtime: Runtime,
  person: PersonActor,
  { ids, comment }: DenyCalls,
): Promise<DeniedCalls> {
  const result: DeniedCalls = { denied: [], skipped: [] };
  for (const id of new Set(ids.map((one) => one.toLowerCase()))) {
    try {
      const { argsDigest } = await findCall(runtime.db.prisma, person, id);
      await decideCall(runtime, person, id, { decision: "deny", args_digest: argsDigest, comment });
      result.denied.push(id);
    } catch (error) {
      if (!isAppError(error)) throw error;
      result.skipped.push({ id, reason: error.message });
    }
  }
  return result;
}
