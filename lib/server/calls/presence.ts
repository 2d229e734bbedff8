// Who is at a waiting call: the people who have it open, and the agent that waits for its decision.
import { VIEW_RENEWAL_SECONDS } from "@/lib/core/limits";
import type { PersonActor } from "@/lib/server/actors/actor";
import { commit } from "@/lib/server/store/commit";
import { callsChanged } from "@/lib/server/store/notices";
import { perReplica, type Runtime } from "@/lib/server/store/runtime";
import { findCall } from "./find-call";

const VIEW_MS = 2.5 * VIEW_RENEWAL_SECONDS * 1000;
export const STORE_WAITS_MS = 5000;
const RENEW_WAIT_MS = 9000;
/** Well past the age that a stored wait reaches while its agent is still there. */
export const AGENT_LEFT_MS = 30_000;

/** Only a coming or going is announced, so a renewal makes nobody load anything. */
export function noteViewer(
  runtime: Runtime,
  person: PersonActor,
  id: string,
  isThere: boolean,
): Promise<void> {
  return commit(runtime, { actor: person, ignoresControl: true }, async ({ tx, now, announce }) => {
    const { status } = await findCall(tx, person, id);
    const key = { callId: id, userId: person.id };
    const wasThere = (await tx.callViewer.count({ where: { ...key, until: { gt: now } } })) > 0;
    const stays = isThere && status === "pending";
    const until = new Date(now.getTime() + VIEW_MS);
    if (stays)
      await tx.callViewer.upsert({
        where: { callId_userId: key },
        create: { ...key, until },
        update: { until },
      });
    else await tx.callViewer.deleteMany({ where: key });
    if (stays !== wasThere) announce(callsChanged([id]));
  });
}

interface Wait {
  polls: number;
  endedAt: number;
  storedAt: number;
}

const waits = perReplica("waits of agents", () => new Map<string, Wait>());

/** Notes in memory that an agent waits for this call, until the returned function is called. */
export function noteWait(runtime: Runtime, id: string): () => void {
  const wait = waits(runtime).getOrInsert(id, { polls: 0, endedAt: 0, storedAt: 0 });
  wait.polls++;
  return () => {
    wait.polls--;
    wait.endedAt = Date.now();
  };
}

/** Tells the other replicas in one statement, however many polls there were. */
export async function storeWaits(runtime: Runtime): Promise<void> {
  const now = Date.now();
  const known = waits(runtime);
  const due = [...known].filter(([, { polls, storedAt }]) => polls === 0 || now - storedAt >= RENEW_WAIT_MS);
  if (due.length === 0) return;
  const times = due.map(([, { polls, endedAt }]) => new Date(polls > 0 ? now : endedAt).toISOString());
  await runtime.db.prisma.$executeRaw`
    INSERT INTO call_waits AS known
    SELECT * FROM unnest(${due.map(([id]) => id)}::uuid[], ${times}::text[]::timestamptz[]) ORDER BY 1
    ON CONFLICT (call_id) DO UPDATE SET heard_at = greatest(known.heard_at, excluded.heard_at)`;
  for (const [id, wait] of due) {
    wait.storedAt = now;
    if (wait.polls === 0 && wait.endedAt <= now) known.delete(id);
  }
}

/** When an agent was last known to wait for each of these calls. What this replica has not stored yet counts too. */
export async function lastWaits(runtime: Runtime, ids: string[], now: Date): Promise<Map<string, number>> {
  const stored = await runtime.db.prisma.callWait.findMany({ where: { callId: { in: ids } } });
  const times = new Map(stored.map(({ callId, heardAt }) => [callId, heardAt.getTime()]));
  for (const id of ids) {
    const wait = waits(runtime).get(id);
    if (wait) times.set(id, wait.polls > 0 ? now.getTime() : Math.max(wait.endedAt, times.get(id) ?? 0));
  }
  return times;
}

/** Keeps the queue's tables as small as the queue. */
export async function tidyQueue({ db: { prisma } }: Runtime): Promise<void> {
  const where = { until: { lt: new Date() } };
  await prisma.callTaker.deleteMany({ where });
  await prisma.callViewer.deleteMany({ where });
  await prisma.$executeRaw`
    DELETE FROM call_waits WHERE call_id IN (
      SELECT call_id FROM call_waits
      WHERE (SELECT status FROM calls WHERE id = call_id) NOT IN ('pending', 'approved') FOR UPDATE SKIP LOCKED)`;
}
