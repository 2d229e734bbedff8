import { isOpen, statusAt } from "@/lib/core/calls/life-cycle";
import { AppError } from "@/lib/core/errors";
import type { PersonActor } from "@/lib/server/actors/actor";
import type { Call as CallRow } from "@/lib/server/db/generated/client";
import { releaseEntries } from "@/lib/server/limits/tallies";
import { log } from "@/lib/server/log";
import { familyStep } from "@/lib/server/sessions/family-step";
import { keepAlive } from "@/lib/server/sessions/keep-alive";
import type { Step } from "@/lib/server/store/commit";
import { callsChanged } from "@/lib/server/store/notices";
import type { Runtime } from "@/lib/server/store/runtime";
import { findCall } from "./find-call";
import { followCall } from "./follow-requirements";
import { endGrant } from "./grants";
import { moveCall } from "./move-calls";
import { callEvent, secondsAfter, waitedMs } from "./record";

/** Undoes what the complete approval did. The family stays marked as exposed, which errs on the safe side. */
async function reopen(step: Step, call: CallRow): Promise<CallRow> {
  const { tx, control } = step;
  const { sessionId } = call;
  for (const grant of await tx.grant.findMany({ where: { sessionId, callId: call.id } })) {
    await endGrant(step, grant);
  }
  releaseEntries(step, [call.id]);
  const endOfWait = secondsAfter(call.createdAt, control.policy.tools.get(call.tool)?.expires_in ?? 0);
  return moveCall(tx, call, "takeBack", {
    takeBacks: (call.takeBacks ?? 0) + 1,
    decidedAt: null,
    comment: null,
    basisJson: null,
    expiresAt: new Date(Math.max(endOfWait.getTime(), call.expiresAt.getTime())),
  });
}

/** Removes the person's own approval. A redemption needs the same row lock, so only one of the two succeeds. */
export async function takeBackApproval(runtime: Runtime, person: PersonActor, id: string): Promise<CallRow> {
  const { sessionId } = await findCall(runtime.db.prisma, person, id);
  const after = await familyStep(runtime, { actor: person, sessionId, call: id }, async (step, family) => {
    const call = await findCall(step.tx, person, id);
    const status = statusAt(call, step.now);
    if (status === "redeemed")
      throw new AppError("conflict", "It is too late: this call has been redeemed, so it may have run.");
    if (!isOpen(status))
      throw new AppError(
        "conflict",
        `There is nothing to take back: this call is ${status}, and cannot run.`,
      );
    const { count } = await step.tx.vote.deleteMany({
      where: { callId: id, userId: person.id, decision: "approve" },
    });
    if (count === 0) throw new AppError("conflict", "You have no approval on this call to take back.");
    const wasComplete = status === "approved";
    const details = { args_digest: call.argsDigest, waited_ms: waitedMs(call, call.decidedAt ?? step.now) };
    step.audit(callEvent(call, "call.taken_back", wasComplete ? "approval" : "vote", details));
    step.announce(callsChanged([id]));
    if (!wasComplete) return call;
    const waiting = await reopen(step, call);
    await keepAlive(step, family, waiting);
    return waiting;
  });
  await followCall(runtime, id).catch((error) =>
    log.warn({ error }, "a call that waits again keeps its reviewers"),
  );
  return after;
}
