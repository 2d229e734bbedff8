import { LRUCache } from "lru-cache";
import type { Figures, StatsQuery } from "@/lib/core/schema/stats";
import { Prisma } from "@/lib/server/db/generated/client";
import { likeTool } from "@/lib/server/db/like";
import { perReplica, type Runtime } from "@/lib/server/store/runtime";
import { HOUR_MS } from "./count-events";

export type Quantiles = Pick<Figures, "median_seconds" | "p90_seconds">;

/** At most one of the three is set, and none for the whole range. */
export type QuantileRow = Quantiles & { step: number | null; agent: string | null; tool: string | null };

interface Range extends Pick<StatsQuery, "agent" | "tool"> {
  /** In hours from 1970. */
  start: number;
  end: number;
  hoursAStep: number;
}

/**
 * From the decided calls themselves, since a histogram gives only the bucket that a quantile lies in. A call counts
 * in the hour of its id and under its tool's name in the policy, as in the other figures.
 */
function queryQuantiles(
  { db }: Runtime,
  { start, end, hoursAStep, agent, tool }: Range,
): Promise<QuantileRow[]> {
  return db.prisma.$queryRaw<QuantileRow[]>`
    SELECT step, agent, tool, found[1] AS median_seconds, found[2] AS p90_seconds FROM (
      SELECT step, agent, tool, percentile_cont(ARRAY[0.5, 0.9]) WITHIN GROUP (ORDER BY seconds) AS found
      FROM (
        SELECT (hour - ${start}::int) / ${hoursAStep}::int AS step, agent, tool, seconds FROM (
          SELECT (('x' || left(replace(id::text, '-', ''), 12))::bit(48)::bigint / ${HOUR_MS}::int)::int AS hour,
            agent, coalesce(pattern, tool) AS tool, greatest(0, date_part('epoch', decided_at - created_at)) AS seconds
          FROM calls WHERE decision = 'REQUIRE_HUMAN_APPROVAL' AND decided_at >= ${new Date(start * HOUR_MS)} OFFSET 0
        ) AS decided
        WHERE hour >= ${start}::int AND hour < ${end}::int
          ${agent ? Prisma.sql`AND agent = ${agent}` : Prisma.empty}
          ${tool ? Prisma.sql`AND tool LIKE ${likeTool(tool)}` : Prisma.empty}
      ) AS chosen
      GROUP BY GROUPING SETS ((), step, agent, tool)) AS grouped`;
}

/** The query's cost grows with the decisions, so from this many on its answer is kept. */
const KEPT_FROM = 200;

const answers = perReplica("decision times", () => new LRUCache<string, QuantileRow[]>({ max: 50 }));

/** By the range's `counts` a kept answer is known to be current. */
export async function readQuantiles(
  runtime: Runtime,
  range: Range,
  counts: { decided: number; takenBack: number },
): Promise<QuantileRow[]> {
  const key = JSON.stringify([range, counts]);
  const kept = answers(runtime).get(key);
  if (kept) return kept;
  const rows = await queryQuantiles(runtime, range);
  if (counts.decided >= KEPT_FROM) answers(runtime).set(key, rows);
  return rows;
}

/** Those of one step, agent or tool, or without any, of the whole range. */
export function quantilesOf(rows: QuantileRow[], of: Partial<QuantileRow> = {}): Quantiles {
  const { step = null, agent = null, tool = null } = of;
  const row = rows.find((one) => one.step === step && one.agent === agent && one.tool === tool);
  return { median_seconds: row?.median_seconds ?? null, p90_seconds: row?.p90_seconds ?? null };
}
