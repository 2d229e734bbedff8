import type { Actor } from "@/lib/server/actors/actor";
import { SYSTEM } from "@/lib/server/actors/actor";
import { lineage, sessionFor } from "@/lib/server/sessions/family";
import { familyStep } from "@/lib/server/sessions/family-step";
import { chainOf } from "@/lib/server/sessions/roll-over";
import { commit, type Step } from "@/lib/server/store/commit";
import { sessionsEnded } from "@/lib/server/store/notices";
import { perReplica, type Runtime } from "@/lib/server/store/runtime";
import { cancelCalls } from "./close-calls";

/** Few enough that a kill switch, which waits for the step, hardly notices. */
const SESSIONS_A_STEP = 100;

/** Ends these sessions and cancels their open calls. The step holds the locks of their families. */
export async function endSessions(step: Step, sessionIds: string[]): Promise<void> {
  // A root that ends too gets its new revision in the same write.
  const ended = await step.tx.$queryRaw<{ id: string }[]>`
    WITH ended AS (
      UPDATE sessions SET ended_at = ${step.now}, revision = revision + (id = root_id)::int
      WHERE id = ANY(${sessionIds}::uuid[]) AND ended_at IS NULL RETURNING id, root_id
    ), revised AS (
      UPDATE sessions SET revision = revision + 1
      WHERE id = ANY(ARRAY(SELECT root_id FROM ended EXCEPT SELECT id FROM ended))
    )
    SELECT id FROM ended`;
  for (const { id } of ended)
    step.audit({ action: "session.ended", resource: { type: "session", id }, sessionId: id });
  if (ended.length === 0) return;
  step.announce(sessionsEnded(ended.map(({ id }) => id)));
  await cancelCalls(step, "session_ended", { sessionIds });
}

/** With its descendants. A root takes along the sessions that it continues and that continue it: they are one piece of work. */
export async function endSession(runtime: Runtime, actor: Actor, sessionId: string): Promise<void> {
  const chained = await familyStep(runtime, { actor, sessionId }, async (step, family) => {
    const session = sessionFor(actor, family, sessionId);
    if (!session.parentId && (session.originId || session.continuedBy)) return session;
    await endSessions(
      step,
      [...family.sessions.keys()].filter((id) => lineage(family, id).has(sessionId)),
    );
    return undefined;
  });
  for (let isEnded = false; chained && !isEnded;) {
    const families = await chainOf(runtime.db.prisma, chained);
    isEnded = await commit(runtime, { actor, families }, async (step) => {
      // It may have rolled over again before the locks were taken.
      if ((await chainOf(step.tx, chained)).length > families.length) return false;
      const members = await step.tx.session.findMany({
        where: { rootId: { in: families } },
        select: { id: true },
      });
      await endSessions(
        step,
        members.map(({ id }) => id),
      );
      return true;
    });
  }
}

/** How many revocations this replica's last complete sweep took in. */
const swept = perReplica("revocations swept", (): { revocations: number } => ({ revocations: 0 }));

/**
 * Marks the sessions that a revocation has ended, and cancels their calls, in short steps. They are refused
 * already, so nothing is lost if this is cut off: a job takes it up again.
 */
export async function endRevokedSessions(runtime: Runtime): Promise<void> {
  const { revocations } = await runtime.control.fresh();
  if (swept(runtime).revocations === revocations) return;
  const revoked = await runtime.db.prisma.$queryRaw<{ id: string; rootId: string }[]>`
    SELECT id, root_id AS "rootId" FROM sessions WHERE ended_at IS NULL AND expires_at > ${new Date()}
      AND NOT vouchers <@ ARRAY(SELECT id || ':' || generation FROM api_keys WHERE revoked_at IS NULL)`;
  for (let from = 0; from < revoked.length; from += SESSIONS_A_STEP) {
    if (runtime.notices.draining) return;
    const batch = revoked.slice(from, from + SESSIONS_A_STEP);
    const [families, ids] = [batch.map(({ rootId }) => rootId), batch.map(({ id }) => id)];
    await commit(runtime, { actor: SYSTEM, families }, (step) => endSessions(step, ids));
  }
  swept(runtime).revocations = revocations;
}
