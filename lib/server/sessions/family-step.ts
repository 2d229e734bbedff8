import type { Actor } from "@/lib/server/actors/actor";
import { commit, type Step } from "@/lib/server/store/commit";
import type { Runtime } from "@/lib/server/store/runtime";
import type { Family } from "./family";
import { families } from "./family";
import { type StagedParts, stageParts } from "./stage-parts";

/** A step that holds the lock of a session's family, with that family as it stands. */
export async function familyStep<Result>(
  runtime: Runtime,
  { actor, sessionId, call }: { actor: Actor; sessionId: string; call?: string },
  work: (step: Step, family: Family) => Promise<Result>,
): Promise<Result> {
  const rootId = await families(runtime).rootOf(runtime.db.prisma, sessionId);
  // Reading a large family takes too long to do under a lock.
  const known = await families(runtime).cachedOrLoaded(runtime.db.prisma, rootId);
  return commit(runtime, { actor, family: rootId, call }, async (step) =>
    work(step, known.revision === step.revision ? known : await families(runtime).load(step.tx, rootId)),
  );
}

/** For a step that takes several, in the order that `store_submissions` keeps too. */
export async function lockFamilies({ tx }: Step, rootIds: string[]): Promise<void> {
  await tx.$executeRaw`
    SELECT pg_advisory_xact_lock(102, key)
    FROM (SELECT DISTINCT uuid_hash(id) AS key FROM unnest(${rootIds}::uuid[]) AS id ORDER BY key) AS keys`;
}

/** Every change to a family must do this, or a replica would go on judging calls against what it has cached. */
export async function reviseFamily(step: Step, rootId: string): Promise<void> {
  await step.tx.session.updateMany({ where: { id: rootId }, data: { revision: { increment: 1 } } });
}

type Parts = Pick<Parameters<typeof stageParts>[0], "family" | "session" | "inputs" | "path" | "intent">;

/** The caller revises the family. */
export async function storeParts(step: Step, parts: Parts): Promise<StagedParts> {
  const staged = await stageParts({ ...step, policy: step.control.policy, ...parts });
  if (staged.rows.length > 0) await step.tx.part.createMany({ data: staged.rows });
  staged.events.forEach(step.audit);
  return staged;
}
