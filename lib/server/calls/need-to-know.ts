// Reviewers and requesters reach only the calls that they may decide or have decided. `call_readers` lists those.
import { DECIDER_PREFIX, readerNames, readersOf } from "@/lib/core/gate/readers";
import type { Requirement } from "@/lib/core/schema/call";
import { readsEverything } from "@/lib/core/schema/person";
import type { Actor, PersonActor } from "@/lib/server/actors/actor";
import type { Tx } from "@/lib/server/db/database";
import { type Call as CallRow, Prisma } from "@/lib/server/db/generated/client";
import type { Step } from "@/lib/server/store/commit";
import { callsChanged } from "@/lib/server/store/notices";

/** The actor, if it is a person who reaches only their own calls. */
export function confined(actor: Actor): PersonActor | null {
  return actor.type === "person" && !readsEverything(actor.role) ? actor : null;
}

function ownRows(person: PersonActor): Prisma.CallReaderWhereInput {
  return { name: { in: readerNames(person) }, without: { not: person.email } };
}

/** The person's rows of `call_readers`. */
export function ownRowsSql(person: PersonActor): Prisma.Sql {
  return Prisma.sql`name = ANY(${readerNames(person)}::text[]) AND without <> ${person.email}`;
}

/** Whether need to know lets the actor reach any of these calls. It limits no key: see `canSee`. */
export async function mayRead(tx: Tx, actor: Actor, ...callIds: string[]): Promise<boolean> {
  return (await readableAmong(tx, actor, callIds)).size > 0;
}

/** Those of these calls that the actor may read. */
export async function readableAmong(tx: Tx, actor: Actor, callIds: string[]): Promise<Set<string>> {
  const person = confined(actor);
  if (!person) return new Set(callIds);
  const where = { callId: { in: callIds }, ...ownRows(person) };
  return new Set(
    (await tx.callReader.findMany({ where, select: { callId: true } })).map((row) => row.callId),
  );
}

/** The newest call that the person may read in each of these sessions that has one. */
export async function newestReadableIn(
  tx: Tx,
  person: PersonActor,
  sessionIds: string[],
): Promise<Map<string, Pick<CallRow, "id" | "partsHeld">>> {
  const rows = await tx.$queryRaw<Pick<CallRow, "id" | "sessionId" | "partsHeld">[]>`
    SELECT DISTINCT ON (reader.session_id) reader.call_id AS id, reader.session_id AS "sessionId",
      (SELECT parts_held FROM calls WHERE id = reader.call_id) AS "partsHeld"
    FROM call_readers reader
    WHERE reader.session_id = ANY(${sessionIds}::uuid[]) AND reader.name = ANY(${readerNames(person)}::text[])
      AND reader.without <> ${person.email}
    ORDER BY reader.session_id, "partsHeld" DESC, id DESC`;
  return new Map(rows.map((row) => [row.sessionId, row]));
}

/** A filter for calls that something else has already narrowed, such as the pending ones or one session's. */
export function readableWhere(actor: Actor): Prisma.CallWhereInput {
  const person = confined(actor);
  return person ? { readers: { some: ownRows(person) } } : {};
}

function hasReader(person: PersonActor, where: Prisma.Sql): Prisma.Sql {
  // OFFSET keeps it a look-up for each row, which the planner might otherwise turn into a scan of a group's history.
  return Prisma.sql`EXISTS (
    SELECT FROM call_readers reader
    WHERE ${where} AND ${ownRowsSql(person)} OFFSET 0)`;
}

/** The same filter in SQL, on the column that holds a call's id. */
export function readableSql(actor: Actor, callId: Prisma.Sql = Prisma.sql`calls.id`): Prisma.Sql {
  const person = confined(actor);
  return person ? hasReader(person, Prisma.sql`reader.call_id = ${callId}`) : Prisma.sql`true`;
}

/** Whether a row of `sessions` holds a call of this person's. */
export function readableSessionSql(person: PersonActor): Prisma.Sql {
  return hasReader(person, Prisma.sql`reader.session_id = sessions.id`);
}

/** Ids from `gte` and below `lt`. `where` is a condition on `reader.call_id` or `reader.session_id`. */
interface Newest {
  size: number;
  where?: Prisma.Sql;
  gte?: string;
  lt?: string;
}

/**
 * A query for the `id` of each of a person's newest calls, or of the sessions that hold them, newest first.
 * Without `where`, its cost depends on `size` alone.
 */
export function newestReadableSql(
  person: PersonActor,
  { size, gte, lt, where = Prisma.sql`true` }: Newest,
  of: "call" | "session" = "call",
): Prisma.Sql {
  const id = Prisma.raw(`${of}_id`);
  return Prisma.sql`
    SELECT DISTINCT own.id FROM unnest(${readerNames(person)}::text[]) AS names(name), LATERAL (
      SELECT DISTINCT ${id} AS id FROM call_readers reader
      WHERE reader.name = names.name AND reader.without <> ${person.email} AND ${where}
        ${gte ? Prisma.sql`AND ${id} >= ${gte}::uuid` : Prisma.empty}
        ${lt ? Prisma.sql`AND ${id} < ${lt}::uuid` : Prisma.empty}
      ORDER BY 1 DESC LIMIT ${size}
    ) AS own ORDER BY 1 DESC LIMIT ${size}`;
}

/**
 * Records who may decide a waiting call, given all that is asked of it now. Those who have decided it stay.
 * The step holds the call's row or its family.
 */
export async function recordReaders(
  step: Pick<Step, "tx" | "announce">,
  call: Pick<CallRow, "id" | "sessionId" | "rootId">,
  requirements: Requirement[],
): Promise<void> {
  const { tx } = step;
  const { principalJson } = await tx.session.findUniqueOrThrow({
    where: { id: call.rootId },
    select: { principalJson: true },
  });
  const readers = readersOf(requirements, JSON.parse(principalJson));
  const gone = await tx.callReader.deleteMany({
    where: { callId: call.id, NOT: [{ name: { startsWith: DECIDER_PREFIX } }, ...readers] },
  });
  const added = await tx.callReader.createMany({
    data: readers.map((reader) => ({ ...reader, callId: call.id, sessionId: call.sessionId })),
    skipDuplicates: true,
  });
  if (gone.count + added.count > 0) step.announce(callsChanged([call.id]));
}

/** For someone who has changed a call without a vote. A trigger does the same for each vote. */
export async function recordDecider(
  { tx, actor }: Step,
  { id, sessionId }: Pick<CallRow, "id" | "sessionId">,
): Promise<void> {
  const data = { name: DECIDER_PREFIX + actor.id, without: "", callId: id, sessionId };
  await tx.callReader.createMany({ data, skipDuplicates: true });
}
