import { type AppActor, canRun, type ExecutorActor } from "@/lib/auth/actor";
import { AppError, notFound } from "@/lib/errors";
import type { Runtime } from "@/lib/runtime";
import type { Outcome, ReportedOutcome } from "@/lib/schema/call";
import { commit } from "@/lib/store/commit";
import { callEvent } from "./record";

export function reportOutcome(
  runtime: Runtime,
  actor: AppActor | ExecutorActor,
  { id, outcome }: { id: string; outcome: Outcome },
): Promise<ReportedOutcome> {
  return commit(runtime, { actor, call: id }, async (step) => {
    const call = await step.tx.call.findUnique({
      where: { id },
      omit: { argsJson: true, analysisJson: true },
    });
    if (!call || !canRun(actor, call)) {
      throw notFound("call");
    }
    if (call.status !== "redeemed") throw new AppError("conflict", "Only a redeemed call has an outcome.");
    if (call.redeemedBy !== actor.lineId) {
      throw new AppError(
        "forbidden",
        "Only the key that redeemed a call, or its successor, can report its outcome.",
      );
    }
    const outcomeJson = JSON.stringify(outcome);
    if (call.outcomeJson === null) {
      await step.tx.call.updateMany({ where: { id }, data: { outcomeJson } });
      step.audit(callEvent(call, "call.completed", outcome.ok ? "ok" : "failed"));
      if (call.decision !== "ALLOW") step.announce("calls");
    } else if (call.outcomeJson !== outcomeJson) {
      throw new AppError("conflict", "This call already has another outcome.");
    }
    return { id, status: "redeemed", outcome };
  });
}
