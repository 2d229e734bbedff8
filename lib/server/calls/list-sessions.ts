import { OPEN } from "@/lib/core/calls/life-cycle";
import { notFound } from "@/lib/core/errors";
import type { Page } from "@/lib/core/schema/common";
import type { ListedSession, SessionsQuery } from "@/lib/core/schema/session";
import { hasEnded } from "@/lib/server/actors/key-index";
import type { Prisma } from "@/lib/server/db/generated/client";
import { toPage } from "@/lib/server/store/page";
import type { Runtime } from "@/lib/server/store/runtime";
import { maskIntents } from "@/lib/server/tasks/mask-sources";

async function findSessions(
  runtime: Runtime,
  where: Prisma.SessionWhereInput,
  take: number,
): Promise<ListedSession[]> {
  const { prisma } = runtime.db;
  const now = new Date();
  const rows = await prisma.session.findMany({
    where,
    omit: { principalJson: true, tools: true },
    orderBy: { id: "desc" },
    take,
  });
  const control = await runtime.control.fresh();
  const counts = await prisma.call.groupBy({
    by: "sessionId",
    where: {
      sessionId: { in: rows.map((row) => row.id) },
      status: { in: [...OPEN] },
      expiresAt: { gt: now },
    },
    _count: true,
  });
  const openCalls = new Map(counts.map((group) => [group.sessionId, group._count]));
  const intents = await maskIntents(
    runtime,
    rows.map((row) => JSON.parse(row.intentJson ?? '""')),
  );
  return rows.map(
    (row, index): ListedSession => ({
      id: row.id,
      status: hasEnded(row, control) ? "ended" : row.expiresAt > now ? "live" : "expired",
      agent: row.agent,
      principal_id: row.principalId,
      tenant: row.tenant,
      intent: intents[index] as string,
      parent_id: row.parentId,
      open_calls: openCalls.get(row.id) ?? 0,
      created_at: row.createdAt.toISOString(),
      expires_at: row.expiresAt.toISOString(),
      ended_at: row.endedAt?.toISOString() ?? null,
    }),
  );
}

export async function listSessions(runtime: Runtime, query: SessionsQuery): Promise<Page<ListedSession>> {
  const where = {
    agent: query.agent,
    principalId: query.principal,
    ...(query.status === "live" && { endedAt: null, expiresAt: { gt: new Date() } }),
    ...(query.cursor && { id: { lt: query.cursor } }),
  };
  return toPage(await findSessions(runtime, where, query.limit + 1), query.limit);
}

export async function readSession(runtime: Runtime, id: string): Promise<ListedSession> {
  const [session] = await findSessions(runtime, { id }, 1);
  if (!session) throw notFound("session");
  return session;
}
