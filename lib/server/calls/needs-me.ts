import { LRUCache } from "lru-cache";
import { needs, type Queued } from "@/lib/core/calls/queue";
import type { Approver } from "@/lib/core/gate/requirements";
import type { Person } from "@/lib/core/schema/person";
import type { Principal } from "@/lib/core/schema/session";
import { presentPerson } from "@/lib/server/actors/standing";
import type { Tx } from "@/lib/server/db/database";
import { type CallTaker, Prisma } from "@/lib/server/db/generated/client";
import { perReplica, type Runtime } from "@/lib/server/store/runtime";
import { askedNow, recordOf } from "./record";

export interface WaitingCall extends Queued {
  id: string;
  isRefused: boolean;
  takings: CallTaker[];
}

type Terms = Pick<WaitingCall, "asked" | "isRefused">;

interface Row {
  id: string;
  /** Changes with each change to the row. */
  version: string;
  principalJson: string;
}

/** A person's vote on a call, or their taking of it. */
interface Mark {
  callId: string;
  userId: string;
  passkey?: boolean;
}

/** A record can be large, and the queue needs only a little of it. */
const askedOf = perReplica(
  "requirements of waiting calls",
  () => new LRUCache<string, Terms>({ max: 100_000 }),
);

async function termsOf(runtime: Runtime, tx: Tx, rows: Row[]): Promise<Map<string, Terms>> {
  const cache = askedOf(runtime);
  const found = new Map<string, Terms>();
  const unknown = new Map<string, string>();
  for (const { id, version } of rows) {
    const known = cache.get(id + version);
    if (known) found.set(id, known);
    else unknown.set(id, version);
  }
  if (unknown.size === 0) return found;
  const records = await tx.$queryRaw<{ id: string; version: string; recordJson: string }[]>`
    SELECT id, xmin::text AS version, record_json AS "recordJson" FROM calls WHERE id = ANY(${[...unknown.keys()]}::uuid[])`;
  for (const record of records) {
    const stored = recordOf(record);
    const terms = { asked: askedNow(stored), isRefused: stored.isRefused === true };
    cache.set(record.id + record.version, terms);
    found.set(record.id, terms);
  }
  return found;
}

/** All the calls that wait, or those of them with these ids. It reads nothing of the history. */
export async function waitingCalls(
  runtime: Runtime,
  { tx, now }: { tx: Tx; now: Date },
  ids?: string[],
): Promise<WaitingCall[]> {
  const isWaiting = Prisma.sql`c.status = 'pending' AND c.expires_at > ${now}
    ${ids ? Prisma.sql`AND c.id = ANY(${ids}::uuid[])` : Prisma.empty}`;
  // As one value, since the driver takes longer over thousands of rows than the database does.
  const [found] = await tx.$queryRaw<{ rows: string | null }[]>`
    SELECT json_agg(waiting)::text AS rows FROM (
      SELECT c.id, c.xmin::text AS version, (SELECT principal_json FROM sessions WHERE id = c.root_id) AS "principalJson"
      FROM calls c WHERE ${isWaiting}) AS waiting`;
  const rows: Row[] = JSON.parse(found?.rows ?? "[]");
  if (rows.length === 0) return [];
  const terms = await termsOf(runtime, tx, rows);
  // `OFFSET 0` keeps the planner from scanning every vote ever cast.
  const votes = await tx.$queryRaw<Mark[]>`
    SELECT c.id AS "callId", v.user_id AS "userId",
      EXISTS (SELECT FROM passkeys WHERE id = v.passkey_id AND status = 'confirmed') AS passkey
    FROM calls c, LATERAL (
      SELECT user_id, passkey_id FROM votes WHERE call_id = c.id AND args_digest = c.args_digest AND decision = 'approve' OFFSET 0) v
    WHERE ${isWaiting}`;
  const takings = await tx.callTaker.findMany({ where: { until: { gt: now }, callId: ids && { in: ids } } });
  const userIds = [...new Set([...votes, ...takings].map(({ userId }) => userId))];
  const users = await tx.user.findMany({ where: { id: { in: userIds }, disabledAt: null } });
  const people = new Map(users.map((user) => [user.id, presentPerson(user)]));
  const peopleOf = (marks: Mark[] = []): Approver[] =>
    marks.flatMap(({ userId, passkey }) => {
      const person = people.get(userId);
      return person ? { ...person, passkey } : [];
    });
  const votesOf = Map.groupBy(votes, ({ callId }) => callId);
  const takingsOf = Map.groupBy(takings, ({ callId }) => callId);
  return rows.map(({ id, principalJson }) => ({
    id,
    ...(terms.get(id) ?? { asked: [], isRefused: false }),
    principal: JSON.parse(principalJson) as Principal,
    approvers: peopleOf(votesOf.get(id)),
    takers: peopleOf(takingsOf.get(id)),
    takings: takingsOf.get(id) ?? [],
  }));
}

/** The ids of the pending calls that this person's approval would bring closer, and that nobody else has taken. */
export async function needsMe(runtime: Runtime, person: Person, now = new Date()): Promise<string[]> {
  const calls = await waitingCalls(runtime, { tx: runtime.db.prisma, now });
  return calls.filter((call) => needs(person, call)).map(({ id }) => id);
}
