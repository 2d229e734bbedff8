import { QUICK_APPROVAL_SECONDS } from "@/lib/core/limits";
import { Prisma } from "@/lib/server/db/generated/client";

export const HOUR_MS = 3_600_000;

/** Figures are stored for each of these many hours, so that no range has to add up more than some thirty steps. */
export const SPANS = [1, 6, 24] as const;
export type Span = (typeof SPANS)[number];

/** The upper bounds of the histogram of decision times. Stored rows are labelled with them. */
export const WAIT_BOUNDS = [1, 2, 5, 10, 20, 30, 60, 120, 300, 600, 1200, 1800, 3600, 14_400, 86_400];

export type Figure =
  | "submitted"
  | "observed"
  | "reviewed"
  | "redeemed"
  | "completed"
  | "redemption"
  | "bytes"
  | "wait"
  | "wait_ms"
  | "taken_back"
  | "approval"
  | "quick_approval"
  | "high_risk_approval";

export interface Tally {
  figure: Figure;
  label: string;
  amount: number;
}

/**
 * The events with ids in (after, upTo] by hour, agent, tool, figure and label.
 *
 * What happens to a call counts in the hour of its submit, which its id gives, so that a figure and the list
 * of its calls agree. Only attempts to redeem count in their own hour.
 *
 * Like events are grouped as text first, so JSON is parsed once a group. For that a submit's details are cut
 * at `args_digest`, from where on they differ.
 */
export function countEvents(after: Prisma.Sql, upTo: Prisma.Sql): Prisma.Sql {
  return Prisma.sql`
    WITH alike AS MATERIALIZED (
      SELECT coalesce(call_hour, event_hour) AS call_hour, event_hour, action, result, reviewer, n, details::jsonb AS details
      FROM (
        SELECT
          (('x' || left(resource_id, 8) || substr(resource_id, 10, 4))::bit(48)::bigint / 3600000)::int AS call_hour,
          floor(date_part('epoch', at) / 3600)::int AS event_hour, action, result,
          CASE WHEN action IN ('call.approved', 'call.voted') THEN actor_id END AS reviewer,
          CASE WHEN action = 'call.submitted' THEN split_part(details_json, ',"args_digest":', 1) || '}'
            ELSE details_json END AS details,
          count(*) AS n
        FROM audit_events
        WHERE id > ${after} AND id <= ${upTo} AND action IN (
          'call.submitted', 'call.voted', 'call.approved', 'call.denied', 'call.expired', 'call.cancelled',
          'call.taken_back', 'call.completed', 'confirmation.redeemed', 'confirmation.refused')
        GROUP BY 1, 2, 3, 4, 5, 6
      ) AS grouped
    )
    SELECT hour, coalesce(details->>'agent', '') AS agent, coalesce(details->>'tool', '') AS tool, figure, label,
      sum(n * each)::bigint AS amount
    FROM alike,
      LATERAL (SELECT (details->>'waited_ms')::bigint AS waited, (details->>'sensitive_bytes')::bigint AS bytes,
        action IN ('call.approved', 'call.denied') AS decides, details->>'would' AS would) AS facts,
      LATERAL (SELECT coalesce(min(bound)::text, '+Inf') AS bucket
        FROM unnest(${WAIT_BOUNDS}::int[]) AS bound WHERE waited <= bound * 1000) AS buckets,
      LATERAL (VALUES
        (call_hour, 'submitted', result, 1, action = 'call.submitted' AND would IS NULL),
        (call_hour, 'observed', would, 1, action = 'call.submitted' AND would IS NOT NULL),
        (call_hour, 'reviewed', result, 1, decides),
        (call_hour, 'redeemed', '', 1, action = 'confirmation.redeemed'),
        (call_hour, 'completed', result, 1, action = 'call.completed'),
        (event_hour, 'redemption', result, 1, action IN ('confirmation.redeemed', 'confirmation.refused')),
        (call_hour, 'bytes', CASE WHEN would IS NULL THEN 'released' ELSE 'observed' END, bytes,
          action = 'confirmation.redeemed'),
        (call_hour, 'bytes', 'stopped', bytes,
          would IS NULL AND (action IN ('call.denied', 'call.expired', 'call.cancelled') OR starts_with(result, 'DENY'))),
        (call_hour, 'wait', bucket, 1, decides),
        (call_hour, 'taken_back', bucket, 1, action = 'call.taken_back' AND result = 'approval'),
        (call_hour, 'wait_ms', '', waited, decides),
        (call_hour, 'approval', reviewer, 1, reviewer IS NOT NULL),
        (call_hour, 'quick_approval', reviewer, 1, reviewer IS NOT NULL AND waited <= ${QUICK_APPROVAL_SECONDS * 1000}::int),
        (call_hour, 'high_risk_approval', reviewer, 1, reviewer IS NOT NULL AND details->>'risk' = 'high')
      ) AS counted(hour, figure, label, each, applies)
    WHERE applies AND each > 0
    GROUP BY 1, 2, 3, 4, 5`;
}

// The upper bound changes no result. It has the planner use the primary key and not scan the table.
const TAIL = countEvents(
  Prisma.sql`(SELECT coalesce(max(event_id), 0) FROM stat_watermark)`,
  Prisma.sql`(SELECT max(id) FROM audit_events)`,
);

/** The stored rows with the events past the watermark. One statement sees both as of one moment. */
export function hoursIn(span: Span): Prisma.Sql {
  return Prisma.sql`(
    SELECT hour, agent, tool, figure, label, amount FROM stat_hours WHERE span = ${span}::int
    UNION ALL (${TAIL})) AS hours`;
}

export const ALL_TIME = Prisma.sql`(
  SELECT agent, tool, figure, label, amount FROM stat_totals
  UNION ALL SELECT agent, tool, figure, label, amount FROM (${TAIL}) AS tail) AS all_time`;
