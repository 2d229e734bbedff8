import type { Actor } from "@/lib/auth/actor";
import { cancelCalls } from "@/lib/calls/close-calls";
import type { Prisma } from "@/lib/db/generated/client";
import type { Runtime } from "@/lib/runtime";
import type { Step } from "@/lib/store/commit";
import { sessionFor } from "./family";
import { familyStep } from "./family-step";

/** Ends these sessions and their descendants, and cancels their open calls. The step holds their locks. */
export async function endSessions(step: Step, which: Prisma.SessionWhereInput): Promise<void> {
  const live = { endedAt: null, expiresAt: { gt: step.now } };
  const chosen = await step.tx.session.findMany({ where: { ...which, ...live }, select: { id: true } });
  if (chosen.length === 0) return;
  const ended = await step.tx.$queryRaw<{ id: string; root_id: string }[]>`
    WITH RECURSIVE tree AS (
      SELECT id, root_id FROM sessions WHERE id = ANY(${chosen.map((session) => session.id)}::uuid[])
      UNION
      SELECT child.id, child.root_id FROM sessions child
      JOIN tree ON child.root_id = tree.root_id AND child.parent_id = tree.id
    )
    UPDATE sessions SET ended_at = ${step.now} WHERE id IN (SELECT id FROM tree) AND ended_at IS NULL
    RETURNING id, root_id`;
  const ids = ended.map((session) => session.id);
  await step.tx.$executeRaw`
    UPDATE sessions SET revision = revision + 1 WHERE id = ANY(${ended.map((session) => session.root_id)}::uuid[])`;
  for (const id of ids)
    step.audit({ action: "session.ended", resource: { type: "session", id }, sessionId: id });
  await cancelCalls(step, "session_ended", { sessionIds: ids });
}

export function endSession(runtime: Runtime, actor: Actor, sessionId: string): Promise<void> {
  return familyStep(runtime, { actor, sessionId }, (step, family) =>
    endSessions(step, { id: sessionFor(actor, family, sessionId).id }),
  );
}
