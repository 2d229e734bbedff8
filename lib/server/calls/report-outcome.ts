import { AppError, notFound } from "@/lib/core/errors";
import type { Outcome, ReportedOutcome, ReportedOutcomes, ReportOutcomes } from "@/lib/core/schema/call";
import { type AppActor, canRun, type ExecutorActor } from "@/lib/server/actors/actor";
import { type Call as CallRow, Prisma } from "@/lib/server/db/generated/client";
import { commit } from "@/lib/server/store/commit";
import { callsChanged } from "@/lib/server/store/notices";
import type { Runtime } from "@/lib/server/store/runtime";
import { type AuditedCall, callEvent } from "./record";

type Runner = AppActor | ExecutorActor;
type Ran = AuditedCall & Pick<CallRow, "principalId" | "status" | "decision" | "redeemedBy" | "outcomeJson">;

export function findRefusal(actor: Runner, call: Ran | undefined, outcomeJson: string): AppError | undefined {
  if (!call || !canRun(actor, call)) return notFound("call");
  if (call.status !== "redeemed") return new AppError("conflict", "Only a redeemed call has an outcome.");
  if (call.redeemedBy !== actor.lineId) {
    return new AppError(
      "forbidden",
      "Only the key that redeemed a call, or its successor, can report its outcome.",
    );
  }
  if (call.outcomeJson !== null && call.outcomeJson !== outcomeJson) {
    return new AppError("conflict", "This call already has another outcome.");
  }
  return undefined;
}

/** Stores what it can, and returns the refusals by call id. */
function storeOutcomes(
  runtime: Runtime,
  actor: Runner,
  outcomes: Map<string, Outcome>,
): Promise<Map<string, AppError>> {
  return commit(runtime, { actor }, async (step) => {
    // Only redeemed rows are locked, which no step that cancels calls ever waits for.
    const columns = Prisma.sql`id, session_id AS "sessionId", agent, principal_id AS "principalId", tool, pattern, effect, status,
      decision, would, sensitive_bytes AS "sensitiveBytes", redeemed_by AS "redeemedBy", outcome_json AS "outcomeJson"`;
    const ids = [...outcomes.keys()];
    const rows = await step.tx.$queryRaw<Ran[]>`
      WITH ran AS (SELECT ${columns} FROM calls WHERE id = ANY(${ids}::uuid[]) AND status = 'redeemed' ORDER BY id FOR UPDATE)
      SELECT * FROM ran UNION ALL SELECT ${columns} FROM calls WHERE id = ANY(${ids}::uuid[]) AND status <> 'redeemed'`;
    const calls = new Map(rows.map((call) => [call.id, call]));
    const refusals = new Map<string, AppError>();
    const fresh = new Map<string, string>();
    for (const [id, outcome] of outcomes) {
      const [call, outcomeJson] = [calls.get(id), JSON.stringify(outcome)];
      const refusal = findRefusal(actor, call, outcomeJson);
      if (refusal) refusals.set(id, refusal);
      if (refusal || call?.outcomeJson !== null) continue;
      fresh.set(id, outcomeJson);
      step.audit(callEvent(call, "call.completed", outcome.ok ? "ok" : "failed"));
      if (call.decision !== "ALLOW") step.announce(callsChanged([id]));
    }
    await step.tx.$executeRaw`
      UPDATE calls SET outcome_json = given.json
      FROM unnest(${[...fresh.keys()]}::uuid[], ${[...fresh.values()]}::text[]) AS given(id, json) WHERE calls.id = given.id`;
    return refusals;
  });
}

export async function reportOutcome(
  runtime: Runtime,
  actor: Runner,
  { id, outcome }: { id: string; outcome: Outcome },
): Promise<ReportedOutcome> {
  const refusal = (await storeOutcomes(runtime, actor, new Map([[id, outcome]]))).get(id);
  if (refusal) throw refusal;
  return { id, status: "redeemed", outcome };
}

export async function reportOutcomes(
  runtime: Runtime,
  actor: Runner,
  input: ReportOutcomes,
): Promise<ReportedOutcomes> {
  const outcomes = new Map(input.outcomes.map(({ call_id, ...outcome }) => [call_id.toLowerCase(), outcome]));
  const refusals = await storeOutcomes(runtime, actor, outcomes);
  return {
    refused: [...refusals].map(([call_id, { code, message }]) => ({ call_id, code, detail: message })),
  };
}
