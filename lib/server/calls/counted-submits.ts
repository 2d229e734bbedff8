import Big from "big.js";
import { isAppError } from "@/lib/core/errors";
import { NO_HISTORY, type Verdict } from "@/lib/core/gate/types";
import { SYSTEM } from "@/lib/server/actors/actor";
import { validUntil } from "@/lib/server/actors/key-index";
import { addEntries, readTallies, type Tally, talliesOf } from "@/lib/server/limits/tallies";
import { Batcher } from "@/lib/server/store/batcher";
import { commit, type Step } from "@/lib/server/store/commit";
import { perReplica } from "@/lib/server/store/runtime";
import {
  type Draft,
  draftSubmission,
  type ExaminedSubmit,
  lacksAdvice,
  needsOwnStep,
  verdictOf,
} from "./draft-submission";
import { addsToFamily, storeSubmissions } from "./group-commit";
import { entriesFor, isUpToDate, limitsOn } from "./judge";

/** The step holds the locks of all until it ends. */
const MOST_CALLS = 64;

interface Queued {
  examined: ExaminedSubmit;
  /** Set on the second try, before which the calls whose time is up were stored as expired. */
  isRetry: boolean;
}

/** Null if the call needs a step of its own. `stopped` if a limit stops it, which is final only on a retry. */
type Outcome = Draft | { stopped: Verdict } | null;

/** A call that was counted was then not stored, so those after it were judged against too high a total. */
class Miscounted extends Error {}

const nameOf = ({ counter, spender }: Omit<Tally, "limit">): string => `${counter} ${spender}`;

/** Undefined unless the call's findings and its credential are still good. */
function talliesIfCurrent({ control, now }: Step, examined: ExaminedSubmit): Tally[] | undefined {
  const { before: family, request } = examined;
  const session = family.sessions.get(request.sessionId);
  const isGood =
    session &&
    validUntil(request.actor, control) > now.getTime() &&
    isUpToDate(examined, { control, family, now });
  return isGood
    ? talliesOf({ control, now }, limitsOn(control, request.tool), session, examined.findings)
    : undefined;
}

async function judgeInTurn(step: Step, queued: Queued[]): Promise<Outcome[]> {
  const { tx, control, now } = step;
  const calls = queued.map((one) => ({ ...one, tallies: talliesIfCurrent(step, one.examined) }));
  const distinct = [
    ...new Map(calls.flatMap(({ tallies = [] }) => tallies.map((one) => [nameOf(one), one]))).values(),
  ];
  const read = await readTallies(step, distinct, true);
  const totals = new Map(distinct.map((tally, index) => [nameOf(tally), read[index] as string]));
  const changed = new Set<string>();
  const drafts: Draft[] = [];
  const entries: ReturnType<typeof entriesFor> = [];

  function judgeOne({ examined, isRetry, tallies }: (typeof calls)[number]): Outcome {
    const family = examined.before;
    if (!tallies || changed.has(family.root.id)) return null;
    const counts = Object.fromEntries(
      tallies.map((one) => [one.limit.counter, totals.get(nameOf(one)) as string]),
    );
    const verdict = verdictOf(examined, control, { ...NO_HISTORY, counts });
    const isOverLimit = verdict.reasons.some(({ code }) => code === "limit");
    if (lacksAdvice(examined, verdict) || (isOverLimit && !isRetry)) return { stopped: verdict };
    const draft = draftSubmission({ control, family, now }, examined, verdict);
    if (needsOwnStep(draft, examined.request)) return null;
    drafts.push(draft);
    if (addsToFamily(draft)) changed.add(family.root.id);
    if (draft.call.decision !== "ALLOW") return draft;
    for (const entry of entriesFor(tallies, examined, draft.call.id, now)) {
      entries.push(entry);
      totals.set(nameOf(entry), new Big(entry.amount).plus(totals.get(nameOf(entry)) as string).toFixed());
    }
    return draft;
  }

  const outcomes = calls.map((call) => {
    try {
      return judgeOne(call);
    } catch (error) {
      // A refusal may rest on an old view, such as a lifetime that another replica has since renewed.
      if (isAppError(error)) return null;
      throw error;
    }
  });
  if (drafts.length === 0) return outcomes;
  await addEntries(tx, entries);
  const stored = await storeSubmissions(tx, drafts);
  if (entries.some(({ callId }) => !stored.has(callId))) throw new Miscounted();
  return outcomes.map((outcome) =>
    outcome && "call" in outcome && !stored.has(outcome.call.id) ? null : outcome,
  );
}

/** Submits under a limit that arrive together share one step, in which each total is read once and then kept up. */
export const countedSubmits = perReplica("counted submits", (runtime) => {
  const run = (queued: Queued[]): Promise<Outcome[]> => {
    const families = queued.map(({ examined }) => examined.before.root.id);
    return commit(runtime, { actor: SYSTEM, families }, (step) => judgeInTurn(step, queued)).catch(
      (error) => {
        if (error instanceof Miscounted) return queued.map(() => null);
        throw error;
      },
    );
  };
  return new Batcher(run, {
    most: MOST_CALLS,
    charactersOf: ({ examined }) => examined.request.argsJson.length,
  });
});
