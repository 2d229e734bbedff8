import { amountFor } from "@/lib/core/gate/check-limits";
import { NO_HISTORY } from "@/lib/core/gate/types";
import type { Limit } from "@/lib/core/schema/policy";
import { SYSTEM } from "@/lib/server/actors/actor";
import type { Family } from "@/lib/server/sessions/family";
import { lockFamilies } from "@/lib/server/sessions/family-step";
import { Batcher } from "@/lib/server/store/batcher";
import { commit, type Step } from "@/lib/server/store/commit";
import { perReplica } from "@/lib/server/store/runtime";
import { isCold } from "@/lib/server/store/when-warm";
import { type Draft, draftFromCache, type SubmitRequest } from "./draft-submission";
import { addsToFamily, storeSubmissions } from "./group-commit";
import { limitTotals, lockTallies, tallyName } from "./limit-totals";

/** Each may need a count of its own, and the step holds the locks of all until it ends. */
const MOST_CALLS = 32;

interface Queued {
  request: SubmitRequest;
  /** As cached. The commit proves that it was current. */
  family: Family;
}

/** Null means that nothing was stored: judge the call again, in a step of its own. */
type CountedSubmits = Batcher<Queued, Draft | null>;

/** A call that was counted was then not stored, so those after it were judged against too high a total. */
class Miscounted extends Error {}

function isCounted({ call }: Draft): boolean {
  return call.decision === "ALLOW";
}

async function judgeInTurn(step: Step, queued: Queued[]): Promise<(Draft | null)[]> {
  const limitsOf = ({ tool }: SubmitRequest): readonly Limit[] =>
    step.control.policy.tools.get(tool)?.limits() ?? [];
  await lockFamilies(
    step,
    queued.map(({ family }) => family.root.id),
  );
  await lockTallies(
    step.tx,
    queued.flatMap(({ request, family }) => limitsOf(request).map((limit) => tallyName(limit, family.root))),
  );
  const tallies = new Map<string, string>();
  const changed = new Set<string>();

  async function judgeOne({ request, family }: Queued): Promise<Draft | null> {
    if (changed.has(family.root.id)) return null;
    const limits = limitsOf(request);
    const totals = await limitTotals(step.tx, limits, family.root, { now: step.now, tallies });
    const draft = await draftFromCache(
      { ...step, history: { ...NO_HISTORY, totals } },
      family,
      request,
    ).catch((error) => {
      if (isCold(error)) return null;
      throw error;
    });
    if (!draft) return null;
    if (addsToFamily(draft)) changed.add(family.root.id);
    for (const limit of isCounted(draft) ? limits : []) {
      const after = amountFor(limit, request.args)?.size.plus(totals.get(limit.id) ?? 0);
      if (after) tallies.set(tallyName(limit, family.root), after.toFixed());
    }
    return draft;
  }

  const drafts: (Draft | null)[] = [];
  for (const one of queued) drafts.push(await judgeOne(one));
  const stored = await storeSubmissions(
    step.tx,
    drafts.flatMap((draft) => draft ?? []),
  );
  if (drafts.some((draft) => draft && isCounted(draft) && !stored.has(draft.call.id))) throw new Miscounted();
  return drafts.map((draft) => (draft && stored.has(draft.call.id) ? draft : null));
}

/** Submits under a limit that arrive together share one step, in which each total is read once and then kept up. */
export const countedSubmits = perReplica("counted submits", (runtime): CountedSubmits => {
  const run = (queued: Queued[]): Promise<(Draft | null)[]> =>
    commit(runtime, { actor: SYSTEM }, (step) => judgeInTurn(step, queued)).catch((error) => {
      if (error instanceof Miscounted) return queued.map(() => null);
      throw error;
    });
  return new Batcher(run, { most: MOST_CALLS, charactersOf: ({ request }) => request.argsJson.length });
});
