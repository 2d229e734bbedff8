import type { Runtime } from "@/lib/runtime";
import type { Page } from "@/lib/schema/common";
import type { ListedSession, SessionsQuery } from "@/lib/schema/session";
import { toPage } from "@/lib/store/page";

export async function listSessions(runtime: Runtime, query: SessionsQuery): Promise<Page<ListedSession>> {
  const { prisma } = runtime.db;
  const now = new Date();
  const rows = await prisma.session.findMany({
    where: {
      agent: query.agent,
      principalId: query.principal,
      ...(query.status === "live" && { endedAt: null, expiresAt: { gt: now } }),
      ...(query.cursor && { id: { lt: query.cursor } }),
    },
    omit: { principalJson: true, tools: true },
    orderBy: { id: "desc" },
    take: query.limit + 1,
  });
  const counts = await prisma.call.groupBy({
    by: "sessionId",
    where: {
      sessionId: { in: rows.map((row) => row.id) },
      status: { in: ["pending", "approved"] },
      expiresAt: { gt: now },
    },
    _count: true,
  });
  const openCalls = new Map(counts.map((group) => [group.sessionId, group._count]));
  const sessions = rows.map(
    (row): ListedSession => ({
      id: row.id,
      status: row.endedAt ? "ended" : row.expiresAt > now ? "live" : "expired",
      agent: row.agent,
      principal_id: row.principalId,
      tenant: row.tenant,
      intent: row.intentJson === null ? "" : JSON.parse(row.intentJson),
      parent_id: row.parentId,
      open_calls: openCalls.get(row.id) ?? 0,
      created_at: row.createdAt.toISOString(),
      expires_at: row.expiresAt.toISOString(),
      ended_at: row.endedAt?.toISOString() ?? null,
    }),
  );
  return toPage(sessions, query.limit);
}
