import { QUICK_APPROVAL_SECONDS } from "@/lib/core/limits";
import type { CallsQuery } from "@/lib/core/schema/call";
import { Prisma } from "@/lib/server/db/generated/client";
import type { Runtime } from "@/lib/server/store/runtime";
import { firstIdAt } from "./call-ids";

/** Filters by approval look at this many approvals, newest first, from the cursor on. */
const APPROVALS_SEARCHED = 10_000;

const ONLY: Record<NonNullable<CallsQuery["only"]>, Prisma.CallWhereInput> = {
  unauthorized: { status: "denied", decision: { not: "DENY_KILL_SWITCH" } },
  no_outcome: { status: "redeemed", outcomeJson: null },
  sensitive: { sensitiveBytes: { gt: 0 } },
  data_stopped: { sensitiveBytes: { gt: 0 }, status: { in: ["denied", "expired", "cancelled"] } },
  data_released: { sensitiveBytes: { gt: 0 }, status: "redeemed" },
  unknown_tool: { effect: null },
  decided: { decision: "REQUIRE_HUMAN_APPROVAL", decidedAt: { not: null } },
  approved: {},
  quickly_approved: {},
};

export function isByApproval({ approved_by, only }: CallsQuery): boolean {
  return approved_by !== undefined || only === "approved" || only === "quickly_approved";
}

async function approvedIds({ db }: Runtime, query: CallsQuery): Promise<string[]> {
  const { from, to, cursor, sort, approved_by, only } = query;
  const conditions = [
    Prisma.sql`votes.decision = 'approve'`,
    from && Prisma.sql`call_id >= ${firstIdAt(from)}::uuid`,
    to && Prisma.sql`call_id < ${firstIdAt(to)}::uuid`,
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
export async function figureFilters(runtime: Runtime, query: CallsQuery): Promise<Prisma.CallWhereInput[]> {
  const { decision, from, to, only } = query;
  const conditions: Prisma.CallWhereInput[] = [];
  if (decision) conditions.push({ decision: { in: decision } });
  if (from) conditions.push({ id: { gte: firstIdAt(from) } });
  if (to) conditions.push({ id: { lt: firstIdAt(to) } });
  if (only) conditions.push(ONLY[only]);
  if (isByApproval(query)) {
    conditions.push({ id: { in: await approvedIds(runtime, query) } });
  }
  return conditions;
}
