import { OPEN } from "@/lib/core/calls/life-cycle";
import { notFound } from "@/lib/core/errors";
import type { Page } from "@/lib/core/schema/common";
import type { ListedSession, SessionsQuery } from "@/lib/core/schema/session";
import type { PersonActor } from "@/lib/server/actors/actor";
import { hasEnded } from "@/lib/server/actors/key-index";
import type { Tx } from "@/lib/server/db/database";
import { Prisma, type Session } from "@/lib/server/db/generated/client";
import { toPage } from "@/lib/server/store/page";
import type { Runtime } from "@/lib/server/store/runtime";
import { maskIntents } from "@/lib/server/tasks/mask-sources";
import {
  confined,
  newestReadableIn,
  newestReadableSql,
  readableSessionSql,
  readableWhere,
} from "./need-to-know";
import { recordOf } from "./record";

type Row = Pick<Session, "id" | "parentId" | "intentJson">;

/**
 * The sessions as far as this person may know them: only those that hold a call of theirs, with the intent behind
 * the newest such call, since a later turn is not that call's source.
 */
async function asKnownTo<One extends Row>(tx: Tx, actor: PersonActor, rows: One[]): Promise<One[]> {
  if (!confined(actor)) return rows;
  const newest = await newestReadableIn(
    tx,
    actor,
    rows.flatMap(({ id, parentId }) => [id, parentId ?? id]),
  );
  const calls = await tx.call.findMany({
    where: { id: { in: [...newest.values()].map(({ id }) => id) } },
    select: { sessionId: true, recordJson: true },
  });
  const intents = new Map(calls.map((call) => [call.sessionId, JSON.stringify(recordOf(call).intent)]));
  return rows.flatMap((row) => {
    const intentJson = intents.get(row.id);
    return intentJson
      ? { ...row, intentJson, parentId: newest.has(row.parentId ?? "") ? row.parentId : null }
      : [];
  });
}

async function findSessions(
  runtime: Runtime,
  actor: PersonActor,
  where: Prisma.SessionWhereInput,
  take: number,
): Promise<ListedSession[]> {
  const { prisma } = runtime.db;
  const now = new Date();
  const stored = await prisma.session.findMany({
    where,
    omit: { principalJson: true, tools: true },
    orderBy: { id: "desc" },
    take,
  });
  const rows = await asKnownTo(prisma, actor, stored);
  const control = await runtime.control.fresh();
  const counts = await prisma.call.groupBy({
    by: "sessionId",
    where: {
      sessionId: { in: rows.map((row) => row.id) },
      status: { in: [...OPEN] },
      expiresAt: { gt: now },
      ...readableWhere(actor),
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

/** A page of the sessions that hold a call of this person's, found among the live ones or among their own. */
async function ownSessionIds(tx: Tx, person: PersonActor, query: SessionsQuery): Promise<string[]> {
  const { agent = null, principal = null, cursor, limit } = query;
  const named = Prisma.sql`agent = coalesce(${agent}, agent) AND principal_id = coalesce(${principal}, principal_id)`;
  const where = Prisma.sql`(SELECT ${named} FROM sessions WHERE id = reader.session_id)`;
  const rows = await tx.$queryRaw<{ id: string }[]>(
    query.status === "all"
      ? newestReadableSql(person, { size: limit + 1, lt: cursor, where }, "session")
      : Prisma.sql`
          WITH live AS MATERIALIZED (SELECT id FROM sessions WHERE ended_at IS NULL AND expires_at > ${new Date()} AND ${named})
          SELECT id FROM live AS sessions
          WHERE ${cursor ? Prisma.sql`id < ${cursor}::uuid` : Prisma.sql`true`} AND ${readableSessionSql(person)}
          ORDER BY id DESC LIMIT ${limit + 1}`,
  );
  return rows.map(({ id }) => id);
}

export async function listSessions(
  runtime: Runtime,
  actor: PersonActor,
  query: SessionsQuery,
): Promise<Page<ListedSession>> {
  const where = confined(actor)
    ? { id: { in: await ownSessionIds(runtime.db.prisma, actor, query) } }
    : {
        agent: query.agent,
        principalId: query.principal,
        ...(query.status === "live" && { endedAt: null, expiresAt: { gt: new Date() } }),
        ...(query.cursor && { id: { lt: query.cursor } }),
      };
  return toPage(await findSessions(runtime, actor, where, query.limit + 1), query.limit);
}

export async function readSession(runtime: Runtime, actor: PersonActor, id: string): Promise<ListedSession> {
  const [session] = await findSessions(runtime, actor, { id }, 1);
  if (!session) throw notFound("session");
  return session;
}
