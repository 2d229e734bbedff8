import { fieldError, isAppError } from "@/lib/core/errors";
import { OpenSession } from "@/lib/core/schema/session";
import type { StoredHistory, ThreadHistory } from "@/lib/core/schema/thread";
import type { AppActor } from "@/lib/server/actors/actor";
import { followPrincipal } from "@/lib/server/calls/follow-requirements";
import { OWN_KEY } from "@/lib/server/calls/submit-call";
import { Prisma } from "@/lib/server/db/generated/client";
import { sessionFor } from "@/lib/server/sessions/family";
import { families } from "@/lib/server/sessions/family-cache";
import { openSession } from "@/lib/server/sessions/open-session";
import { openTurn } from "@/lib/server/sessions/open-turn";
import type { Runtime } from "@/lib/server/store/runtime";
import { type Cursor, mustResend, readCursor, writeCursor } from "./cursor";
import { digest, historyParts, storeWhatFits } from "./pieces";
import { progressOf, sdkTurnOf, type Turn, turnsToOpen } from "./turns";

/** The ids of every session that the thread has had. */
export function sessionsOfSql({ agent }: AppActor, { thread, principal }: ThreadHistory): Prisma.Sql {
  return Prisma.sql`
    SELECT id FROM sessions WHERE external_id = ${thread} AND agent = ${agent} AND principal_id = ${principal.id}
      AND tenant IS NOT DISTINCT FROM ${principal.tenant ?? null} AND parent_id IS NULL`;
}

async function hasCallsElsewhere(
  runtime: Runtime,
  actor: AppActor,
  input: ThreadHistory,
  sessionId: string,
): Promise<boolean> {
  if (!input.thread) return false;
  const found = await runtime.db.prisma.$queryRaw<unknown[]>`
    SELECT 1 AS found FROM calls WHERE session_id = ANY(ARRAY(${sessionsOfSql(actor, input)}))
      AND (session_id <> ${sessionId}::uuid OR NOT starts_with(idempotency_key, ${OWN_KEY})) LIMIT 1`;
  return found.length > 0;
}

/** A cursor holds only for its own thread, and for the principal just as the session has it. */
async function checkCursor(
  runtime: Runtime,
  actor: AppActor,
  input: ThreadHistory,
  cursor: Cursor,
): Promise<void> {
  const family = await families(runtime).cachedOrLoaded(runtime.db.prisma, cursor.session);
  const { externalId, principalJson } = sessionFor(actor, family, cursor.session);
  if (externalId !== (input.thread ?? input.run) || principalJson !== JSON.stringify(input.principal))
    throw mustResend();
}

async function openTurns(
  runtime: Runtime,
  actor: AppActor,
  input: ThreadHistory,
  [first, ...later]: Turn[],
): Promise<string> {
  const opening = OpenSession.parse({
    ...first,
    principal: input.principal,
    external_id: input.thread ?? input.run,
  });
  const { session, readdressed } = await openSession(runtime, actor, opening);
  if (readdressed) await followPrincipal(runtime, readdressed);
  for (const turn of later) await openTurn(runtime, actor, session.id, turn);
  return session.id;
}

/** Brings the thread's session to the turn of the newest user message. Within a turn, a cursor makes that free. */
async function joinThread(runtime: Runtime, actor: AppActor, input: ThreadHistory): Promise<Cursor> {
  const { messages, thread, run } = input;
  if (!thread && !run) throw fieldError("/thread", "Required, or else `run`");
  const before = input.cursor === undefined ? undefined : readCursor(input.cursor);
  if (before) await checkCursor(runtime, actor, input, before);
  const turns = turnsToOpen(input, before);
  const isRead = (tool: string): boolean => runtime.control.cached.policy.tools.get(tool)?.effect === "read";
  const progress = { count: (before?.count ?? 0) + messages.length, ...progressOf(messages, before, isRead) };
  const newest = turns.at(-1);
  if (!newest) return { ...(before as Cursor), ...progress };
  const session = await openTurns(runtime, actor, input, turns);
  if (before && before.session !== session) throw mustResend();
  const looksBack = !before && (await hasCallsElsewhere(runtime, actor, input, session));
  const sdkTurn = looksBack ? sdkTurnOf(messages) : undefined;
  return { session, turn: newest.intent_id, words: digest(newest.intent), looksBack, sdkTurn, ...progress };
}

/** A session that has expired or is gone is replaced, for which all messages are needed. One that was ended stops the turn. */
export async function inThread<Answer>(
  runtime: Runtime,
  actor: AppActor,
  input: ThreadHistory,
  work: (cursor: Cursor) => Promise<Answer>,
): Promise<Answer> {
  try {
    return await work(await joinThread(runtime, actor, input));
  } catch (error) {
    const isOver = isAppError(error) && (error.code === "not_found" || error.extra.reason === "expired");
    throw isOver && input.cursor ? mustResend() : error;
  }
}

/** For a history that is too large to go with its call. */
export function storeHistory(
  runtime: Runtime,
  actor: AppActor,
  input: ThreadHistory,
): Promise<StoredHistory> {
  return inThread(runtime, actor, input, async (cursor) => {
    await storeWhatFits(runtime, actor, cursor.session, historyParts(input));
    return { session_id: cursor.session, cursor: writeCursor(cursor) };
  });
}
