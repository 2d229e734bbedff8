import { QUICK_APPROVAL_SECONDS } from "@/lib/core/limits";
import { type CallsQuery, decisionsOf } from "@/lib/core/schema/call";
import { Prisma } from "@/lib/server/db/generated/client";
import type { Runtime } from "@/lib/server/store/runtime";
import type { IdRange } from "./call-windows";

/** Filters by approval look at this many approvals, newest first, from the cursor on. */
const APPROVALS_SEARCHED = 10_000;

const GATED_DATA = { sensitiveBytes: { gt: 0 }, would: null };

const ONLY: Record<NonNullable<CallsQuery["only"]>, Prisma.CallWhereInput> = {
  unauthorized: { status: "denied", decision: { not: "DENY_KILL_SWITCH" } },
  no_outcome: { status: "redeemed", outcomeJson: null },
  sensitive: GATED_DATA,
  data_stopped: { ...GATED_DATA, status: { in: ["denied", "expired", "cancelled"] } },
  data_released: { ...GATED_DATA, status: "redeemed" },
  observed: { would: { not: null } },
  data_observed: { sensitiveBytes: { gt: 0 }, status: "redeemed", would: { not: null } },
  unknown_tool: { effect: null },
  decided: { decision: "REQUIRE_HUMAN_APPROVAL", decidedAt: { not: null } },
  approved: {},
  quickly_approved: {},
};

export function isByApproval({ approved_by, only }: CallsQuery): boolean {
  return approved_by !== undefined || only === "approved" || only === "quickly_approved";
}

async function approvedIds({ db }: Runtime, query: CallsQuery, ids: IdRange): Promise<string[]> {
  const { from, to, cursor, sort, approved_by, only } = query;
  const conditions = [
    Prisma.sql`votes.decision = 'approve'`,
    from && Prisma.sql`call_id >= ${ids.gte}::uuid AND calls.created_at >= ${new Date(from)}`,
    to && Prisma.sql`call_id < ${ids.lt}::uuid AND calls.created_at < ${new Date(to)}`,
    cursor && sort === "newest" && Prisma.sql`call_id < ${cursor.split("_")[0]}::uuid`,
    approved_by && Prisma.sql`user_id = ${approved_by}::uuid`,
    only === "quickly_approved" &&
      Prisma.sql`votes.created_at <= calls.created_at + make_interval(secs => ${QUICK_APPROVAL_SECONDS})`,
  ].filter(Boolean);
  const rows = await db.prisma.$queryRaw<{ id: string }[]>`
    SELECT call_id AS id FROM votes JOIN calls ON calls.id = call_id
    WHERE ${Prisma.join(conditions, " AND ")} ORDER BY call_id DESC LIMIT ${APPROVALS_SEARCHED}`;
  return rows.map(({ id }) => id);
}

/** The filters by which a figure of the dashboard leads to its calls. */
export async function figureFilters(
  runtime: Runtime,
  query: CallsQuery,
  ids: IdRange,
): Promise<Prisma.CallWhereInput[]> {
  const { decision, would, from, to, only } = query;
  const conditions: Prisma.CallWhereInput[] = [{ id: ids }];
  if (decision) conditions.push({ decision: { in: decision } });
  if (would) conditions.push({ would: { in: decisionsOf(would) } });
  if (from) conditions.push({ createdAt: { gte: new Date(from) } });
  if (to) conditions.push({ createdAt: { lt: new Date(to) } });
  if (only) conditions.push(ONLY[only]);
  if (isByApproval(query)) {
    conditions.push({ id: { in: await approvedIds(runtime, query, ids) } });
  }
  return conditions;
}
