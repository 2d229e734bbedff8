import { setImmediate as yieldToOthers } from "node:timers/promises";
import { leavesOf } from "@/lib/core/json/leaves";
import type { JsonObject } from "@/lib/core/schema/common";
import type { Standing } from "@/lib/core/schema/suggestion";
import type { PastCall } from "@/lib/core/suggestions/evidence";
import type { Court, Dossier } from "@/lib/core/suggestions/trial";
import { asSubmitted, type CallToJudge, examineCall } from "@/lib/server/calls/judge";
import { isAltered, shownCall } from "@/lib/server/calls/masking";
import { factsOf, recordOf, storedAnalysis, wasRefused } from "@/lib/server/calls/record";
import { familyForReplay } from "@/lib/server/calls/simulate";
import type { Tx } from "@/lib/server/db/database";
import type { Call as CallRow } from "@/lib/server/db/generated/client";
import { ImaginedTotals } from "@/lib/server/limits/imagined-totals";
import type { Family } from "@/lib/server/sessions/family";
import type { Control } from "@/lib/server/store/control";
import type { Runtime } from "@/lib/server/store/runtime";
import { HIGH_RISK, type Survey } from "./survey";

const MIB = 1024 * 1024;
/** What is read for one tool: of calls, and of their sessions' text. Past that, evidence is left out and a denial is unchecked. */
const ROOM = { evidence: { calls: 4 * MIB, parts: 32 * MIB }, denials: { calls: 16 * MIB, parts: 64 * MIB } };
const LARGEST_EVIDENCE_BYTES = 64 * 1024;
/** Bounds are drawn from all values at once, which cannot be interrupted. */
const EVIDENCE_VALUES = 8000;
const CALLS_A_PAGE = 50;

interface Stored {
  row: CallRow & CallToJudge;
  family: Family;
}

/** The ids of the calls that fit the room, in pages. An erased call fits none. */
async function pagesOf(tx: Tx, ids: string[], room: number, largest = room): Promise<string[][]> {
  const rows = await tx.$queryRaw<{ id: string; page: number }[]>`
    SELECT id, ((place - 1) / ${CALLS_A_PAGE} + total / ${MIB})::int AS page FROM (
      SELECT id, sum(bytes) OVER newest AS total, count(*) OVER newest AS place FROM (
        SELECT id, octet_length(args_json) + octet_length(record_json) + coalesce(octet_length(facts_json), 0)
          + coalesce(octet_length(analysis_json), 0) AS bytes
        FROM calls WHERE id = ANY(${ids}::uuid[]) AND erased IS NULL
      ) AS sized WHERE bytes <= ${largest} WINDOW newest AS (ORDER BY id DESC)
    ) AS summed WHERE total <= ${room} ORDER BY id DESC`;
  return [...Map.groupBy(rows, ({ page }) => page).values()].map((page) => page.map(({ id }) => id));
}

/** The newest first, as far as there is room, less those that are masked or erased. */
async function readCalls(runtime: Runtime, pages: string[][], room: number): Promise<Stored[]> {
  const stored: Stored[] = [];
  const roots = new Set<string>();
  let bytes = 0;
  for (const page of pages) {
    for (const raw of await runtime.db.prisma.call.findMany({
      where: { id: { in: page } },
      orderBy: { id: "desc" },
    })) {
      const row = await shownCall(runtime, raw);
      if (row.erased || isAltered(recordOf(row))) continue;
      const family = await familyForReplay(runtime, row);
      if (!family.root.erasedAt) stored.push({ row: asSubmitted(row), family });
      if (!roots.has(row.rootId)) bytes += family.parts.reduce((sum, part) => sum + part.bytes, 0);
      roots.add(row.rootId);
      if (bytes > room) return stored;
    }
    await yieldToOthers();
  }
  return stored;
}

/** By call, how many calls to the tool its session had run in the day before. */
async function callsAhead(tx: Tx, tool: string, rows: CallRow[]): Promise<Map<string, number>> {
  const counts = await tx.$queryRaw<{ id: string; ahead: number }[]>`
    SELECT id, ahead FROM (
      SELECT id, (count(*) FILTER (WHERE status IN ('approved', 'redeemed')) OVER (
        PARTITION BY root_id ORDER BY created_at RANGE '1 day' PRECEDING
      ) - (status IN ('approved', 'redeemed'))::int)::int AS ahead
      FROM calls WHERE session_id = ANY(${[...new Set(rows.map(({ sessionId }) => sessionId))]}::uuid[]) AND tool = ${tool}
    ) AS counted WHERE id = ANY(${rows.map(({ id }) => id)}::uuid[])`;
  return new Map(counts.map(({ id, ahead }) => [id, ahead]));
}

function standingOf(row: CallRow): Standing {
  if (wasRefused(row)) return "refused";
  if (row.decision === "ALLOW") return "observed";
  return row.status === "approved" || row.status === "redeemed" ? "approved" : "undecided";
}

/** One tool's past, and the gate as it would judge those calls under the draft in `control`. */
export async function openDossier(
  runtime: Runtime,
  control: Control,
  { tool, ids, suspects, denials }: Survey,
): Promise<{ dossier: Dossier; court: Court }> {
  const tx = runtime.db.prisma;
  const recent = await readCalls(
    runtime,
    await pagesOf(tx, ids, ROOM.evidence.calls, LARGEST_EVIDENCE_BYTES),
    ROOM.evidence.parts,
  );
  const overruled = await readCalls(
    runtime,
    await pagesOf(tx, denials.ids, ROOM.denials.calls),
    ROOM.denials.parts,
  );
  const ahead = await callsAhead(
    tx,
    tool,
    recent.map(({ row }) => row),
  );
  const isSuspect = new Set(suspects);
  const stores = new Map<PastCall, Stored>();
  const pastCall = ({ row, family }: Stored, submitted?: JsonObject): PastCall => {
    const call: PastCall = {
      id: row.id,
      createdAt: row.createdAt,
      agent: row.agent,
      session: row.rootId,
      principal: family.sessions.get(row.sessionId)?.principal ?? { id: row.principalId },
      args: submitted ?? JSON.parse(row.argsJson),
      facts: factsOf(row),
      clean: row.clean,
      standing: standingOf(row),
      origins: new Map(storedAnalysis(row).trace?.map(({ path, origin }) => [path, origin])),
      ahead: ahead.get(row.id) ?? 0,
      isHighRisk: row.riskRank === HIGH_RISK,
      isSuspect: isSuspect.has(row.id),
    };
    const argsJson = submitted ? JSON.stringify(submitted) : row.argsJson;
    stores.set(call, { row: { ...row, argsJson, args: call.args }, family });
    return call;
  };

  const dossier: Dossier = { tool, calls: [], denied: [], unchecked: denials.count - overruled.length };
  for (const stored of overruled) {
    const { submittedArgs } = recordOf(stored.row);
    if (submittedArgs) dossier.denied.push(pastCall(stored, submittedArgs));
    if (stored.row.status === "denied") dossier.denied.push(pastCall(stored));
    await yieldToOthers();
  }
  let room = EVIDENCE_VALUES;
  for (const stored of recent.filter(({ row }) => wasRefused(row) || row.status !== "denied")) {
    const call = pastCall(stored);
    const values = leavesOf(call.args).length + leavesOf(call.facts ?? {}).length;
    if (values <= Math.min(room, EVIDENCE_VALUES / 10)) {
      room -= values;
      dossier.calls.push(call);
    }
    await yieldToOthers();
  }

  const earliest = Math.min(Date.now(), ...recent.map(({ row }) => row.createdAt.getTime()));
  const totals = new ImaginedTotals(tx, control, new Date(earliest));
  const known = new Map<PastCall, ReturnType<Court["totals"]>>();
  const court: Court = {
    async examine(policy, call) {
      // A small task never waits for its turn, and thousands of them would hold the thread.
      await yieldToOthers();
      const { row, family } = stores.get(call) as Stored;
      return examineCall(runtime, { control: { ...control, policy }, family, now: row.createdAt }, row);
    },
    async totals(limits, call, findings) {
      if (limits.length === 0) return {};
      const { row } = stores.get(call) as Stored;
      return known.getOrInsertComputed(call, () =>
        totals.ahead(limits, { ...row, decidedAt: row.decidedAt ?? row.createdAt }, findings),
      );
    },
  };
  return { dossier, court };
}
