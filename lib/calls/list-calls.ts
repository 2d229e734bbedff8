import type { AppActor, PersonActor } from "@/lib/auth/actor";
import type { Prisma } from "@/lib/db/generated/client";
import type { Runtime } from "@/lib/runtime";
import type { CallStatus, CallsQuery, ListedCall } from "@/lib/schema/call";
import type { Page } from "@/lib/schema/common";
import type { Risk } from "@/lib/schema/trace";
import { toPage } from "@/lib/store/page";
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

/** Newest first: ids are version 7 UUIDs, which sort by time. */
export async function listCalls(
  runtime: Runtime,
  actor: AppActor | PersonActor,
  query: CallsQuery,
): Promise<Page<ListedCall>> {
  const now = new Date();
  const conditions: Prisma.CallWhereInput[] = [{ agent: query.agent, tool: query.tool }];
  if (actor.type === "app_key") conditions.push({ agent: actor.agent });
  if (query.cursor) conditions.push({ id: { lt: query.cursor } });
  if (query.status) conditions.push({ OR: query.status.flatMap((status) => withStatus(status, now)) });
  if (query.q) conditions.push({ OR: matching(query.q) });
  const rows = await runtime.db.prisma.call.findMany({
    where: { AND: conditions },
    omit: { analysisJson: true },
    orderBy: { id: "desc" },
    take: query.limit + 1,
  });
  const calls = rows.map((row) => {
    const call = { ...row, analysisJson: null };
    const risk = (call.risk ?? undefined) as Risk | undefined;
    return { ...presentCall(runtime, actor, call), intent: recordOf(call).intent, risk };
  });
  return toPage(calls, query.limit);
}
