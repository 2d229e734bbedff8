import type { PersonActor } from "@/lib/auth/actor";
import type { Call as CallRow } from "@/lib/db/generated/client";
import { AppError } from "@/lib/errors";
import { isSatisfied, whyBarred } from "@/lib/gate/requirements";
import { DEFAULT_REDEEM_SECONDS } from "@/lib/policy/compile";
import type { Runtime } from "@/lib/runtime";
import type { Decide } from "@/lib/schema/call";
import { openSessionFor } from "@/lib/sessions/family";
import { familyStep } from "@/lib/sessions/family-step";
import type { Step } from "@/lib/store/commit";
import { callsChanged } from "@/lib/store/notices";
import { findCall } from "./find-call";
import { callEvent, deadline, statusAt } from "./record";
import { requirementsNow } from "./review";
import { approversOf } from "./votes";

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

/** A person has one vote on a call. They may turn their approval into a denial, but not give it twice. */
async function castVote(step: Step, actor: PersonActor, call: CallRow, input: Decide): Promise<void> {
  const key = { callId: call.id, userId: actor.id };
  const earlier = await step.tx.vote.findUnique({ where: { callId_userId: key } });
  if (earlier?.argsDigest === call.argsDigest && input.decision === "approve") {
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

export async function decideCall(
  runtime: Runtime,
  actor: PersonActor,
  id: string,
  input: Decide,
): Promise<CallRow> {
  const { sessionId } = await findCall(runtime.db.prisma, actor, id);
  return familyStep(runtime, { actor, sessionId, call: id }, async (step, family) => {
    const call = await findCall(step.tx, actor, id);
    assertDecidable(call, input, step.now);
    const session = openSessionFor(actor, family, sessionId, step.now);
    const requirements = requirementsNow(step, family, call);
    const barred = whyBarred(actor, requirements, session.principal);
    if (barred) throw new AppError("forbidden", barred);

    await castVote(step, actor, call, input);
    step.announce(callsChanged([id]));
    const details = {
      args_digest: call.argsDigest,
      waited_ms: step.now.getTime() - call.createdAt.getTime(),
    };
    const closing = { decidedAt: step.now, comment: input.comment || null };
    if (input.decision === "deny") {
      step.audit(callEvent(call, "call.denied", "denied", details));
      return step.tx.call.update({ where: { id }, data: { ...closing, status: "denied" } });
    }
    if (!isSatisfied(requirements, await approversOf(step.tx, call), session.principal)) {
      step.audit(callEvent(call, "call.voted", "pending", details));
      return call;
    }
    step.audit(callEvent(call, "call.approved", "approved", details));
    const seconds = step.control.policy.tools.get(call.tool)?.redeem_within ?? DEFAULT_REDEEM_SECONDS;
    const expiresAt = deadline(step.now, seconds, session);
    return step.tx.call.update({ where: { id }, data: { ...closing, status: "approved", expiresAt } });
  });
}
