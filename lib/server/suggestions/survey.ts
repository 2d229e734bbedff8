// Which stored calls suggestions are drawn from and checked against. It reads no arguments.
import { isPattern } from "@/lib/core/policy/tool-patterns";
import { Risk } from "@/lib/core/schema/trace";
import type { Tx } from "@/lib/server/db/database";

/** Of those that were held or refused, and again of those that were observed. */
const RECENT_CALLS = 10_000;
const MOST_TOOLS = 200;
const CALLS_A_TOOL = 500;
const DENIALS_A_TOOL = 1000;

export const HIGH_RISK = Risk.options.indexOf("high");

export interface Survey {
  tool: string;
  /** Of its newest calls that were held, refused or observed. */
  ids: string[];
  /** Those of `ids` whose session made a call that was denied, or a high-risk one that nobody approved. */
  suspects: string[];
  /** Changes with any of those calls. */
  state: string;
  /** Calls of any age that a reviewer denied or edited. There may be more than `ids` holds. */
  denials: { ids: string[]; count: number };
}

/** The most used tools first. */
export async function surveyCalls(tx: Tx): Promise<Survey[]> {
  const tools = await tx.$queryRaw<Omit<Survey, "denials">[]>`
    WITH recent AS (
      (SELECT id, tool, root_id, erased, status, risk_rank, decision, args_digest <> submitted_digest AS differs
        FROM calls WHERE decision <> 'ALLOW' ORDER BY id DESC LIMIT ${RECENT_CALLS})
      UNION ALL
      (SELECT id, tool, root_id, erased, status, risk_rank, decision, false
        FROM calls WHERE would IS NOT NULL ORDER BY id DESC LIMIT ${RECENT_CALLS})
    ), suspect AS (
      SELECT DISTINCT root_id FROM recent WHERE CASE
        WHEN decision <> 'REQUIRE_HUMAN_APPROVAL' THEN risk_rank = ${HIGH_RISK}
        ELSE status = 'denied' OR (risk_rank = ${HIGH_RISK} AND status NOT IN ('approved', 'redeemed')) END
    ), ranked AS (
      SELECT id, tool, status, differs, suspect.root_id IS NOT NULL AS is_suspect,
        row_number() OVER (PARTITION BY tool ORDER BY id DESC) AS place
      FROM recent LEFT JOIN suspect USING (root_id)
      WHERE erased IS NULL AND NOT (decision = 'REQUIRE_HUMAN_APPROVAL' AND status = 'denied')
    )
    SELECT tool, array_agg(id::text ORDER BY place) AS ids,
      coalesce(array_agg(id::text) FILTER (WHERE is_suspect), '{}') AS suspects,
      md5(string_agg(concat(id, status, differs, is_suspect), '' ORDER BY place)) AS state
    FROM ranked WHERE place <= ${CALLS_A_TOOL}
    GROUP BY tool ORDER BY count(*) DESC, tool LIMIT ${MOST_TOOLS}`;
  // Read second, so that a call which is denied meanwhile is in one list or both, and never in neither.
  const denials = await tx.$queryRaw<({ tool: string } & Survey["denials"])[]>`
    SELECT tool, (array_agg(id::text ORDER BY id DESC))[1:${DENIALS_A_TOOL}::int] AS ids, count(*)::int AS count
    FROM calls
    WHERE decision <> 'ALLOW' AND decision = 'REQUIRE_HUMAN_APPROVAL'
      AND (status = 'denied' OR args_digest <> submitted_digest)
    GROUP BY tool`;
  const byTool = new Map(denials.map(({ tool, ...rest }) => [tool, rest]));
  // The agent chose these names. In a policy one would be a pattern, and the other no key at all.
  return tools
    .filter(({ tool }) => !isPattern(tool) && tool !== "__proto__")
    .map((survey) => ({ ...survey, denials: byTool.get(survey.tool) ?? { ids: [], count: 0 } }));
}
