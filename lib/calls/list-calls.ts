import type { AppActor, PersonActor } from "@/lib/auth/actor";
import type { Prisma } from "@/lib/db/generated/client";
import { fieldError } from "@/lib/errors";
import type { Runtime } from "@/lib/runtime";
import type { CallStatus, CallsQuery, ListedCall } from "@/lib/schema/call";
import type { Page } from "@/lib/schema/common";
import type { Trigger } from "@/lib/schema/session";
import { Risk } from "@/lib/schema/trace";
import { toPage } from "@/lib/store/page";
import { figureFilters } from "./figure-filters";
import { presentCall } from "./present";
import { isOpen, recordOf } from "./record";

function withStatus(status: CallStatus, now: Date): Prisma.CallWhereInput[] {
  if (isOpen(status)) return [{ status, expiresAt: { gt: now } }];
  if (status !== "expired") return [{ status }];
  return [{ status }, { status: { in: ["pending", "approved"] }, expiresAt: { lte: now } }];
}

function containing(text: string): Prisma.StringFilter {
  // Prisma hands the text to LIKE as it is.
  return { contains: text.replace(/[\\%_]/g, "\\$&"), mode: "insensitive" };
}

function matching(text: string): Prisma.CallWhereInput[] {
  const plain = containing(text);
  const inJson = containing(JSON.stringify(text).slice(1, -1));
  return [
    { tool: plain },
    { agent: plain },
    { principalId: plain },
    { argsJson: inJson },
    { recordJson: inJson },
  ];
}

// Ids are version 7 UUIDs, which sort by time.
const ORDERS: Record<CallsQuery["sort"], Prisma.CallOrderByWithRelationInput[]> = {
  newest: [{ id: "desc" }],
  risk: [{ riskRank: "desc" }, { id: "desc" }],
  expires: [{ expiresAt: "asc" }, { id: "desc" }],
};

/** The calls that follow the cursor's in this order, whether or not that one still matches the filters. */
async function after(runtime: Runtime, id: string, sort: CallsQuery["sort"]): Promise<Prisma.CallWhereInput> {
  const older = { id: { lt: id } };
  if (sort === "newest") return older;
  const last = await runtime.db.prisma.call.findUnique({
    where: { id },
    select: { riskRank: true, expiresAt: true },
  });
  if (!last) throw fieldError("/cursor", "Must be the `next_cursor` of an earlier page");
  const { riskRank, expiresAt } = last;
  if (sort === "risk") return { OR: [{ riskRank: { lt: riskRank } }, { riskRank, ...older }] };
  return { OR: [{ expiresAt: { gt: expiresAt } }, { expiresAt, ...older }] };
}

export async function listCalls(
  runtime: Runtime,
  actor: AppActor | PersonActor,
  query: CallsQuery,
): Promise<Page<ListedCall>> {
  const now = new Date();
  const conditions: Prisma.CallWhereInput[] = [
    { agent: query.agent, tool: query.tool, sessionId: query.session_id },
    ...(await figureFilters(runtime, query)),
  ];
  if (query.risk) conditions.push({ riskRank: Risk.options.indexOf(query.risk) });
  if (actor.type === "app_key")
    conditions.push({ agent: actor.agent, principalId: actor.principal ?? undefined });
  if (query.cursor) conditions.push(await after(runtime, query.cursor, query.sort));
  if (query.status) conditions.push({ OR: query.status.flatMap((status) => withStatus(status, now)) });
  if (query.q) conditions.push({ OR: matching(query.q) });
  const rows = await runtime.db.prisma.call.findMany({
    where: { AND: conditions },
    omit: { analysisJson: true },
    orderBy: ORDERS[query.sort],
    take: query.limit + 1,
  });
  // The confirmations must be signed with a key no older than the rows.
  if (actor.type === "app_key") await runtime.control.fresh();
  const calls = rows.map((row) => {
    const call = { ...row, analysisJson: null };
    const { intent, destinations } = recordOf(call);
    return {
      ...presentCall(runtime, actor, call),
      intent,
      trigger: call.trigger as Trigger,
      destinations,
      risk: Risk.options[call.riskRank],
    };
  });
  return toPage(calls, query.limit);
}
