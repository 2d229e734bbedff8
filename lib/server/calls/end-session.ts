import type { Actor } from "@/lib/server/actors/actor";
import { Prisma } from "@/lib/server/db/generated/client";
import { sessionFor } from "@/lib/server/sessions/family";
import { familyStep } from "@/lib/server/sessions/family-step";
import type { Step } from "@/lib/server/store/commit";
import type { Runtime } from "@/lib/server/store/runtime";
import { cancelCalls } from "./close-calls";

/** The sessions that one statement ends. */
const BATCH = 1000;

type Selection = { ids: string[] } | { keyIds: string[] };

/** The live sessions with these ids, or with a token of these keys, and their descendants, in batches. */
export async function liveSessions(
  { tx, now }: Pick<Step, "tx" | "now">,
  which: Selection,
): Promise<{ ids: string[] }[]> {
  const chosen =
    "ids" in which
      ? Prisma.sql`id = ANY(${which.ids}::uuid[])`
      : Prisma.sql`id IN (SELECT session_id FROM session_tokens WHERE key_id = ANY(${which.keyIds}::uuid[]))`;
  return tx.$queryRaw<{ ids: string[] }[]>`
    WITH RECURSIVE tree AS (
      SELECT id, root_id, ended_at FROM sessions WHERE ${chosen} AND ended_at IS NULL AND expires_at > ${now}
      UNION
      SELECT child.id, child.root_id, child.ended_at FROM sessions child
      JOIN tree ON child.root_id = tree.root_id AND child.parent_id = tree.id
    )
    SELECT array_agg(id::text) AS ids
    FROM (SELECT id, row_number() OVER (ORDER BY id) AS place FROM tree WHERE ended_at IS NULL) AS numbered
    GROUP BY place / ${BATCH}::int`;
}

/** Ends them with their descendants and open calls. The step holds their locks. */
export async function endSessions(step: Step, which: Selection): Promise<void> {
  for (const { ids } of await liveSessions(step, which)) {
    // A root that ends too gets its new revision in the same write.
    await step.tx.$executeRaw`
      WITH ended AS (
        UPDATE sessions SET ended_at = ${step.now}, revision = revision + (id = root_id)::int
        WHERE id = ANY(${ids}::uuid[]) RETURNING id, root_id
      )
      UPDATE sessions SET revision = revision + 1
      WHERE id = ANY(ARRAY(SELECT root_id FROM ended EXCEPT SELECT id FROM ended))`;
    step.auditEach(Prisma.sql`
      SELECT 'session.ended', 'session', id::text, 'ok', id, '{}' FROM unnest(${ids}::uuid[]) AS id`);
    await cancelCalls(step, "session_ended", { sessionIds: ids });
  }
}

export function endSession(runtime: Runtime, actor: Actor, sessionId: string): Promise<void> {
  return familyStep(runtime, { actor, sessionId }, (step, family) =>
    endSessions(step, { ids: [sessionFor(actor, family, sessionId).id] }),
  );
}
