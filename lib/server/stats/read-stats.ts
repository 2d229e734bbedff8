import type { DataTotals } from "@/lib/core/schema/data-protection";
import type { NamedFigures, Period, Stats, StatsQuery } from "@/lib/core/schema/stats";
import { Prisma } from "@/lib/server/db/generated/client";
import { likeTool } from "@/lib/server/db/like";
import type { Runtime } from "@/lib/server/store/runtime";
import { HOUR_MS, hoursIn, type Span, type Tally } from "./count-events";
import { type QuantileRow, quantilesOf, readQuantiles } from "./decision-times";
import { approvalsOf, byReviewer, decisionTimes, figuresOf, sumOf, withTakeBacksUndone } from "./figures";

const RANGES: Record<StatsQuery["range"], { steps: number; hoursAStep: Span }> = {
  "24h": { steps: 24, hoursAStep: 1 },
  "7d": { steps: 28, hoursAStep: 6 },
  "30d": { steps: 30, hoursAStep: 24 },
};

/** Exactly one of the three is set. */
type Row = Tally & { step: number | null; agent: string | null; tool: string | null };

/** Each row is of one grouping set, and has null in the fields of the others. */
function rowsBy<Field extends "step" | "agent" | "tool">(rows: Row[], field: Field): Map<Row[Field], Row[]> {
  return Map.groupBy(
    rows.filter((row) => row[field] !== null),
    (row) => row[field],
  );
}

function period(firstHour: number, hours: number): Period {
  const time = (hour: number): string => new Date(hour * HOUR_MS).toISOString();
  return { from: time(firstHour), to: time(firstHour + hours) };
}

function named(rows: Row[], quantiles: QuantileRow[], field: "agent" | "tool"): NamedFigures[] {
  return [...rowsBy(rows, field)]
    .map(([name, tallies]) => ({
      name: name || null,
      ...figuresOf(tallies),
      ...quantilesOf(quantiles, { [field]: name }),
    }))
    .sort((a, b) => b.calls - a.calls || (a.name ?? "").localeCompare(b.name ?? ""));
}

async function reviewers({ db }: Runtime, tallies: Tally[]): Promise<Stats["reviewers"]> {
  const theirs = byReviewer(tallies);
  const people = await db.prisma.user.findMany({
    where: { id: { in: [...theirs.keys()] } },
    select: { id: true, name: true, email: true },
    orderBy: { email: "asc" },
  });
  return people
    .map((person) => ({ ...person, ...approvalsOf(theirs.get(person.id) ?? []) }))
    .sort((a, b) => b.approvals - a.approvals);
}

async function knownNames({ db }: Runtime, shown: Row[]): Promise<Stats["names"]> {
  const rows = [...shown, ...(await db.prisma.statTotal.groupBy({ by: ["agent", "tool"] }))];
  const names = (field: "agent" | "tool"): string[] =>
    [...new Set(rows.flatMap((row) => row[field] || []))].sort();
  return { agent: names("agent"), tool: names("tool") };
}

/** A range ends with the current step, and steps divide the UTC day. */
export async function readStats(runtime: Runtime, { range, agent, tool }: StatsQuery): Promise<Stats> {
  const { steps, hoursAStep } = RANGES[range];
  const end = (Math.floor(Date.now() / HOUR_MS / hoursAStep) + 1) * hoursAStep;
  const start = end - steps * hoursAStep;
  const counted = await runtime.db.prisma.$queryRaw<Row[]>`
    SELECT step, agent, tool, figure, label, sum(amount::float8) AS amount
    FROM (
      SELECT (hour - ${start}::int) / ${hoursAStep}::int AS step, * FROM ${hoursIn(hoursAStep)}
      WHERE hour >= ${start}::int AND hour < ${end}::int
        ${agent ? Prisma.sql`AND agent = ${agent}` : Prisma.empty}
        ${tool ? Prisma.sql`AND tool LIKE ${likeTool(tool)}` : Prisma.empty}
    ) AS chosen
    GROUP BY figure, label, GROUPING SETS (step, agent, tool)`;
  const rows = withTakeBacksUndone(counted);
  const byStep = rowsBy(rows, "step");
  const all = [...byStep.values()].flat();
  const totals = figuresOf(all);
  const quantiles = await readQuantiles(
    runtime,
    { start, end, hoursAStep, agent, tool },
    { decided: totals.decided, takenBack: sumOf(all, "taken_back") },
  );
  return {
    ...period(start, end - start),
    totals: { ...totals, ...quantilesOf(quantiles) },
    series: Array.from({ length: steps }, (_, step) => ({
      ...period(start + step * hoursAStep, hoursAStep),
      ...figuresOf(byStep.get(step) ?? []),
      ...quantilesOf(quantiles, { step }),
    })),
    agents: named(rows, quantiles, "agent"),
    tools: named(rows, quantiles, "tool"),
    reviewers: await reviewers(runtime, all),
    decision_times: decisionTimes(all),
    names: await knownNames(runtime, rows),
  };
}

export async function dataTotals(runtime: Runtime): Promise<DataTotals> {
  const { totals } = await readStats(runtime, { range: "30d" });
  const open = await runtime.db.prisma.call.aggregate({
    where: { status: { in: ["pending", "approved"] }, would: null },
    _sum: { sensitiveBytes: true },
  });
  const waiting = open._sum.sensitiveBytes ?? 0;
  return { days: 30, stopped: totals.bytes_stopped, released: totals.bytes_released, waiting };
}
