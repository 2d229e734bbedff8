import { LRUCache } from "lru-cache";
import { isAppError } from "@/lib/core/errors";
import type { Outcome, ReportedOutcomes } from "@/lib/core/schema/call";
import type { Report } from "@/lib/core/schema/thread";
import type { AppActor } from "@/lib/server/actors/actor";
import { assertStillValid } from "@/lib/server/actors/key-index";
import { callEvent } from "@/lib/server/calls/record";
import { findRefusal, reportOutcomes } from "@/lib/server/calls/report-outcome";
import type { Call as CallRow } from "@/lib/server/db/generated/client";
import { openSessionFor } from "@/lib/server/sessions/family";
import { families } from "@/lib/server/sessions/family-cache";
import { type NewPart, type StagedParts, stageParts } from "@/lib/server/sessions/stage-parts";
import { eventRow } from "@/lib/server/store/event";
import { rowJson, rowsJson } from "@/lib/server/store/rows-json";
import { perReplica, type Runtime } from "@/lib/server/store/runtime";
import { resultParts, storeWhatFits } from "./pieces";

const STORE = `SELECT store_reports(
  $1::int, $2::uuid, $3::int, $4::uuid[], $5::text[], $6::text::jsonb, $7::text, $8::text::jsonb) AS stored`;

/** Allowed calls that this replica has just let run. Only its outcome changes on a redeemed call, so a report need not read it. */
export const running = perReplica(
  "running calls",
  () =>
    new LRUCache<string, CallRow>({
      maxSize: 16 * 1024 * 1024,
      sizeCalculation: ({ argsJson, recordJson, analysisJson, factsJson }) =>
        1024 + argsJson.length + recordJson.length + (analysisJson?.length ?? 0) + (factsJson?.length ?? 0),
    }),
);

export function reportedParts(runtime: Runtime, reports: Report[]): NewPart[] {
  return reports.flatMap((report) => resultParts(report, running(runtime).get(report.call_id)));
}

function outcomeOf({ ok, summary }: Report): Outcome {
  return { ok, summary };
}

/** One statement, against what this replica has cached. False if that was not current, or something is amiss. */
async function storeAtOnce(
  runtime: Runtime,
  actor: AppActor,
  reports: Report[],
  sessionId: string,
  inputs: NewPart[],
): Promise<boolean> {
  const { pool, prisma: tx } = runtime.db;
  const [control, now] = [runtime.control.cached, new Date()];
  const { policy } = control;
  assertStillValid(actor, control);
  const outcomes = reports.map((report) => JSON.stringify(outcomeOf(report)));
  const completed = reports.flatMap(({ call_id, ok }) => {
    const call = running(runtime).get(call_id);
    return call && !findRefusal(actor, call, "")
      ? callEvent(call, "call.completed", ok ? "ok" : "failed")
      : [];
  });
  if (completed.length < reports.length) return false;
  let staged: StagedParts | undefined;
  if (inputs.length > 0) {
    const family = await families(runtime).cachedOrLoaded(tx, await families(runtime).rootOf(tx, sessionId));
    const session = openSessionFor(actor, family, sessionId, { control, now });
    staged = await stageParts({ tx, actor, policy, family, session, now, inputs, path: "/reports" });
    if (staged.rows.length === 0) return false;
  }
  const { rows = [], events = [], family } = staged ?? {};
  const answer = await pool.query<{ stored: boolean }>(STORE, [
    control.epoch,
    family?.root.id,
    family && family.revision - 1,
    reports.map(({ call_id }) => call_id),
    outcomes,
    `[${rows.map((row) => rowJson(row, { without: "partJson" })).join()}]`,
    rows.map(({ partJson }) => partJson).join("\n"),
    rowsJson(
      [...events, ...completed].map((event) =>
        eventRow(event, { actor, at: now, policyVersion: policy.version }),
      ),
    ),
  ]);
  if (!answer.rows[0]?.stored) return false;
  if (family) families(runtime).remember(family);
  for (const { call_id } of reports) running(runtime).delete(call_id);
  return true;
}

/** Stores outcomes and results. The results of the session `except` are left to the caller. */
export async function storeReports(
  runtime: Runtime,
  actor: AppActor,
  all: Report[],
  except?: string,
): Promise<ReportedOutcomes> {
  const refused: ReportedOutcomes["refused"] = [];
  for (const [sessionId, reports] of Map.groupBy(all, ({ session_id }) => session_id)) {
    const parts = sessionId === except ? [] : reportedParts(runtime, reports);
    const isStored = await storeAtOnce(runtime, actor, reports, sessionId, parts).catch((error) => {
      if (!isAppError(error)) throw error;
    });
    if (isStored) continue;
    const outcomes = reports.map((report) => ({ call_id: report.call_id, ...outcomeOf(report) }));
    // The result first: whoever finds the outcome may go on with the thread.
    await storeWhatFits(runtime, actor, sessionId, parts).catch((error) => {
      if (!isAppError(error) || !["session_ended", "not_found", "too_large"].includes(error.code))
        throw error;
      // The thread's next session gets the result from the history.
      if (error.code === "session_ended") return;
      for (const { call_id } of reports) refused.push({ call_id, code: error.code, detail: error.message });
    });
    refused.push(...(await reportOutcomes(runtime, actor, { outcomes })).refused);
  }
  return { refused };
}
