import { overloaded } from "@/lib/core/errors";
import { commit, type Step, type StepOptions } from "@/lib/server/store/commit";
import type { Runtime } from "@/lib/server/store/runtime";
import type { Family } from "./family";
import { families } from "./family-cache";
import { type StagedParts, stageParts } from "./stage-parts";

const MOST_TRIES = 6;

/** A step that holds the lock of a session's family, with that family as it stands. */
export async function familyStep<Result>(
  runtime: Runtime,
  { sessionId, ...options }: Pick<StepOptions, "actor" | "call" | "ignoresControl"> & { sessionId: string },
  work: (step: Step, family: Family) => Promise<Result>,
): Promise<Result> {
  const [cache, { prisma }] = [families(runtime), runtime.db];
  const rootId = await cache.rootOf(prisma, sessionId);
  let known = await cache.cachedOrLoaded(prisma, rootId);
  for (let tries = 0; tries < MOST_TRIES; tries++) {
    const done = await commit(runtime, { ...options, families: [rootId] }, async (step) => {
      const family = known.revision === step.revision ? known : await cache.catchUp(step.tx, known);
      return family && { result: await work(step, family) };
    });
    if (done) return done.result;
    known = await cache.load(prisma, rootId);
  }
  throw overloaded("changes to this session to keep up with");
}

/** Every change to a family must do this, or a replica would go on judging calls against what it has cached. */
export async function reviseFamily(
  step: Step,
  rootId: string,
  changes: { exposed?: true } = {},
): Promise<void> {
  await step.tx.session.updateMany({
    where: { id: rootId },
    data: { ...changes, revision: { increment: 1 } },
  });
}

type Parts = Pick<Parameters<typeof stageParts>[0], "family" | "session" | "inputs" | "path" | "intent">;

/** Part of a larger change to the family, which must end with `reviseFamily`. */
export async function storeParts(step: Step, parts: Parts): Promise<StagedParts> {
  const staged = await stageParts({ ...step, policy: step.control.policy, ...parts });
  await step.giveWay(staged.rows.reduce((length, row) => length + row.partJson.length, 0));
  if (staged.rows.length > 0) await step.tx.part.createMany({ data: staged.rows });
  staged.events.forEach(step.audit);
  return staged;
}
