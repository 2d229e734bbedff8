import { isFileText } from "@/lib/core/egress/argument-names";
import { leavesOf } from "@/lib/core/json/leaves";
import type { CheckedDestination } from "@/lib/core/schema/call";
import type { JsonObject } from "@/lib/core/schema/common";
import type { Effect } from "@/lib/core/schema/policy";
import type { Analysis, TraceRow } from "@/lib/core/schema/trace";
import { senseOfTool } from "./advice/actions";
import { rankPassages } from "./advice/passages";
import { readRequest } from "./advice/request";
import { looseValues } from "./advice/values";
import { findingsFor } from "./advice/warnings";
import { passagesAround } from "./evidence";
import type { Moment } from "./find-sources";
import type { PreparedPart } from "./prepare-part";
import { type TracedLeaf, traceLeaves } from "./trace-leaves";

export interface CallToAnalyze extends Moment {
  tool: string;
  /** The admin's words for the tool. */
  description?: string;
  effect: Effect | null;
  args: JsonObject;
  destinations: CheckedDestination[];
  parts: readonly PreparedPart[];
}

function rowOf({ path, origin, matches, turn, values }: TracedLeaf): TraceRow {
  const row: TraceRow = { path, origin, matches };
  if (turn) row.turn = turn;
  if (values?.length) row.values = values;
  return row;
}

/** Where each argument came from, and what the reviewer should look at first. */
export function analyzeCall(input: CallToAnalyze): Analysis {
  const { parts, turn, destinations } = input;
  const leaves = leavesOf(input.args);
  const urlPaths = new Set(destinations.flatMap(({ kind, path }) => (kind === "url" ? [path] : [])));
  const traced = traceLeaves(leaves, parts, input, urlPaths, (path) => isFileText(input.args, path));

  const sources = new Map(
    parts.filter(({ part }) => !part.trusted).map((source) => [source.part.ref, source]),
  );
  const tool = senseOfTool(input.tool, input.description);
  const values = looseValues(leaves, traced, destinations, sources);
  const mailboxes = destinations.flatMap(({ kind, value }) =>
    kind === "email" ? [value.toLowerCase()] : [],
  );
  const subject = { tool, values, mailboxes, sources, parts, request: readRequest(parts, turn, tool) };
  const passages = rankPassages(subject);
  const hasEffect = input.effect !== "read" || destinations.some(({ listed }) => !listed);
  const findings = findingsFor({ ...subject, leaves, passages, hasEffect });

  const usesUntrusted = hasEffect && values.some(({ matches }) => matches.length > 0);
  const cause = findings.find(({ code, risk }) => code === "gives_orders" && risk === "high")?.span;
  // Beside a strong passage, weak ones that hold no value only give the reviewer more to read.
  const telling = passages.filter(
    ({ score, matched }) => matched?.isTelling || score >= (passages[0]?.score ?? 0) / 3,
  );
  return {
    trace: traced.map(rowOf),
    risk: findings[0]?.risk ?? (usesUntrusted ? "medium" : "low"),
    evidence: passagesAround([...(cause ? [cause] : []), ...telling.map(({ span }) => span)], parts),
    warnings: findings.map(({ risk: _, ...warning }) => warning),
  };
}
