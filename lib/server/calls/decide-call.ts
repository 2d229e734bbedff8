import type { PublicKeyCredentialRequestOptionsJSON } from "@simplewebauthn/server";
import { refusedEdit } from "@/lib/core/calls/check-edit";
import { statusAt } from "@/lib/core/calls/life-cycle";
import { mayProceed, type Prospect } from "@/lib/core/calls/may-proceed";
import { AppError, fieldError, isAppError } from "@/lib/core/errors";
import { binding, whyBarred, whyNotNeeded } from "@/lib/core/gate/requirements";
import type { Verdict } from "@/lib/core/gate/types";
import { DEFAULT_REDEEM_SECONDS } from "@/lib/core/policy/compile";
import type { Decide, DeniedCalls, DenyCalls, Requirement } from "@/lib/core/schema/call";
import { Remember } from "@/lib/core/schema/grant";
import { Risk } from "@/lib/core/schema/trace";
import type { PersonActor } from "@/lib/server/actors/actor";
import type { Call as CallRow } from "@/lib/server/db/generated/client";
import { addEntries } from "@/lib/server/limits/tallies";
import { spendAssertion, type Verified, verifyAssertion } from "@/lib/server/passkeys/assertions";
import { isExposedBy, openSessionFor, type Session } from "@/lib/server/sessions/family";
import { reviseFamily } from "@/lib/server/sessions/family-step";
import { keepAlive } from "@/lib/server/sessions/keep-alive";
import type { Step } from "@/lib/server/store/commit";
import { callsChanged } from "@/lib/server/store/notices";
import type { Runtime } from "@/lib/server/store/runtime";
import { type SealedArgs, sealArgs } from "./args";
import { expireSomeCalls } from "./close-calls";
import { type Edit, editedArgs, examineEdit, storeEdit } from "./edit-call";
import { endSessions } from "./end-session";
import { findCall } from "./find-call";
import { canRemember, createGrant } from "./grants";
import {
  type Examined,
  entriesFor,
  examineStored,
  judgedStep,
  limitsOn,
  talliesFor,
  type View,
  verdictOn,
} from "./judge";
import { moveCall } from "./move-calls";
import { recordReaders } from "./need-to-know";
import { approvalOf, askToApprove, assertNeedsNoPasskey } from "./passkey-votes";
import { callEvent, recordOf, secondsAfter, waitedMs } from "./record";
import { approversOf } from "./votes";

/** One person's decision, in the step that stores it. */
interface Deciding {
  step: Step & View;
  session: Session;
  person: PersonActor;
  input: Decide;
  verified: Verified | undefined;
}

function assertCoherent({ decision, args, remember, end_session, assertion }: Decide): void {
  if (decision === "deny" && assertion) throw fieldError("/assertion", "Denying needs no passkey");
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

function assertCounts({ session, person }: Deciding, requirements: Requirement[]): void {
  const barred = whyBarred(person, requirements, session.principal);
  if (barred) throw new AppError("forbidden", barred);
}

/** A person has one vote on a call. They may turn their approval into a denial. */
async function castVote(
  { step, person, input, verified }: Deciding,
  call: CallRow,
  action: string,
  result: string,
): Promise<void> {
  const key = { callId: call.id, userId: person.id };
  const vote = {
    argsDigest: call.argsDigest,
    decision: input.decision,
    comment: input.comment || null,
    passkeyId: verified?.passkey.id ?? null,
    createdAt: step.now,
  };
  await step.tx.vote.upsert({ where: { callId_userId: key }, create: { ...key, ...vote }, update: vote });
  const details = {
    args_digest: call.argsDigest,
    waited_ms: waitedMs(call, step.now),
    risk: Risk.options[call.riskRank] ?? null,
    ...(verified && { passkey: verified.proof }),
  };
  step.audit(callEvent(call, action, result, details));
}

/** Anyone whom a requirement names may deny, also if their approval would not count. */
async function deny(deciding: Deciding, call: CallRow, examined: Examined | undefined): Promise<CallRow> {
  const { step, input } = deciding;
  const askedNow = examined ? (await verdictOn(step, call, examined)).requirements : [];
  assertCounts(deciding, [...recordOf(call).requirements, ...askedNow]);
  await castVote(deciding, call, "call.denied", "denied");
  const denied = await moveCall(step.tx, call, "deny", {
    decidedAt: step.now,
    comment: input.comment || null,
  });
  // The whole family, since a hijacked worker's parent would only hand the same text to another.
  if (input.end_session) await endSessions(step, [...step.family.sessions.keys()]);
  return denied;
}

function whyRefused({ reasons }: Verdict): string {
  return reasons.map((reason) => reason.message).join(" ");
}

async function remember(
  { step, session, person, input }: Deciding,
  call: CallRow,
  mayRemember: boolean,
): Promise<void> {
  if (!input.remember) return;
  if (!mayRemember)
    throw fieldError(
      "/remember",
      "A remembered approval cannot stand in for a rule, an escalation, a data hold, a quorum or a passkey",
    );
  await createGrant(
    step,
    { person, session, call },
    input.remember === true ? Remember.parse({}) : input.remember,
  );
}

/** Asks the gate as of now, since the policy, the clock or a limit's total may have moved while the call waited. */
async function approve(
  deciding: Deciding,
  reviewed: CallRow,
  examined: Examined,
  edit: Edit | undefined,
): Promise<CallRow> {
  const { step, session, person, input, verified } = deciding;
  const { principal } = session;
  let call = reviewed;
  let verdict = await verdictOn(step, call, examined, { lock: !edit });
  let asked = recordOf(call).requirements;
  let approvers = await approversOf(step.tx, call);
  const prospectWith = (people: typeof approvers): Prospect =>
    mayProceed(verdict, { asked, approvers: people, principal });
  assertCounts(deciding, binding(prospectWith(approvers).requirements));
  if (verified) await spendAssertion(step, verified, ["confirmed"]);
  else assertNeedsNoPasskey(prospectWith(approvers).requirements);

  if (edit) {
    // An edit can call for more approvals, never for fewer: else one reviewer could edit their way past a quorum.
    asked = prospectWith(approvers).requirements;
    approvers = [];
    verdict = await verdictOn(step, call, edit.examined, { lock: true });
    const { answer, requirements } = prospectWith(approvers);
    if (answer === "refused") throw refusedEdit(input.args ?? {}, verdict.reasons);
    if (!verified) assertNeedsNoPasskey(requirements);
    call = await storeEdit(step, call, edit, { ...verdict, requirements });
    // The new arguments may be for other people to approve, and then the editor has no vote on them.
    if (!input.remember && whyBarred(person, binding(requirements), principal)) return call;
  }

  const before = prospectWith(approvers);
  if (before.answer === "refused")
    throw new AppError("conflict", `This call cannot be approved now. ${whyRefused(verdict)}`);
  const notNeeded = whyNotNeeded(person, before.missing, approvers, principal);
  if (notNeeded) throw new AppError("conflict", notNeeded);
  const isComplete =
    prospectWith([
      ...approvers.filter(({ id }) => id !== person.id),
      { ...person, passkey: verified !== undefined },
    ]).answer === "yes";
  await remember(deciding, call, isComplete && canRemember(call, verdict));
  if (!isComplete) {
    await recordReaders(step, call, before.requirements);
    await castVote(deciding, call, "call.voted", "pending");
    return call;
  }

  await castVote(deciding, call, "call.approved", "approved");
  const tool = step.control.policy.tools.get(call.tool);
  const soonest = secondsAfter(step.now, tool?.redeem_within ?? DEFAULT_REDEEM_SECONDS);
  // A worker that has to be woken may be late. Only the policy's own `redeem_within` cuts it short.
  const lastsItsWait =
    recordOf(call).suspends && tool?.redeem_within === undefined && call.expiresAt > soonest;
  const approved = await moveCall(step.tx, call, "approve", {
    decidedAt: step.now,
    comment: input.comment || null,
    expiresAt: lastsItsWait ? call.expiresAt : soonest,
    basisJson: JSON.stringify(verdict.basis),
  });
  await keepAlive(step, step.family, approved);
  if (isExposedBy(step.family, tool)) await reviseFamily(step, call.rootId, { exposed: true });
  const final = edit?.examined ?? examined;
  const tallies = talliesFor(step, limitsOn(step.control, call.tool), call, final);
  await addEntries(step.tx, entriesFor(tallies, final, call.id, step.now));
  return approved;
}

/** The call, and the arguments that the person puts in its place, if they differ. */
async function readDecision(
  runtime: Runtime,
  person: PersonActor,
  id: string,
  input: Decide,
): Promise<{ found: CallRow; edited: SealedArgs | undefined }> {
  assertCoherent(input);
  const found = await findCall(runtime.db.prisma, person, id);
  assertDecidable(found, input, new Date());
  const sealed = input.args && (await sealArgs(runtime, editedArgs(found, input.args), person.id));
  return { found, edited: sealed?.argsDigest === found.argsDigest ? undefined : sealed };
}

/** What a passkey must sign for `decideCall` to take this approval. */
export async function challengeFor(
  runtime: Runtime,
  person: PersonActor,
  id: string,
  input: Decide,
): Promise<PublicKeyCredentialRequestOptionsJSON> {
  if (input.decision === "deny") throw fieldError("/decision", "Denying needs no passkey");
  const { found, edited } = await readDecision(runtime, person, id, input);
  return askToApprove(runtime, person, approvalOf(person, found, edited));
}

export async function decideCall(
  runtime: Runtime,
  person: PersonActor,
  id: string,
  input: Decide,
): Promise<CallRow> {
  const { found, edited } = await readDecision(runtime, person, id, input);
  const { sessionId } = found;
  const verified =
    input.assertion &&
    (await verifyAssertion(runtime, person, input.assertion, approvalOf(person, found, edited)));

  async function prepare(view: View): Promise<{ examined?: Examined; edit?: Edit }> {
    // A denial by someone who was asked at submit never waits for the gate.
    const wasAsked = !whyBarred(person, recordOf(found).requirements, view.family.root.principal);
    if (input.decision === "deny" && wasAsked) return {};
    if (limitsOn(view.control, found.tool).length > 0) await expireSomeCalls(runtime);
    const examined = await examineStored(runtime, view, found);
    return { examined, edit: edited && (await examineEdit(runtime, view, found, edited, person)) };
  }

  return judgedStep(
    runtime,
    { actor: person, sessionId, call: id },
    prepare,
    async (step, { examined, edit }) => {
      const call = await findCall(step.tx, person, id);
      // With the same digest, it has the arguments that were examined.
      assertDecidable(call, input, step.now);
      const deciding = {
        step,
        session: openSessionFor(person, step.family, sessionId, step),
        person,
        input,
        verified,
      };
      step.announce(callsChanged([id]));
      return input.decision === "approve" && examined
        ? approve(deciding, call, examined, edit)
        : deny(deciding, call, examined);
    },
  );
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
