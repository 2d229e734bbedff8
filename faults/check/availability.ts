import {
  contains,
  type Exchange,
  type Fault,
  type History,
  isAcknowledged,
  only,
  overlap,
  type Request,
  summarize,
} from "../history";

const ANSWER_LIMIT_MS = 5_000;
export const RECOVERY_LIMIT_MS = 5_000;

/** The refusals that the workload provokes. Any other would be a fault told as the client's mistake. */
const REFUSALS: Partial<Record<Request["op"], number>> = { redeem: 403, decide: 409, outcome: 409 };
const REFUSALS_OF_A_CROWD: typeof REFUSALS = { ...REFUSALS, "use-key": 401, submit: 409, key: 409 };

function databaseFaults({ faults }: History): Fault[] {
  return faults.filter(({ recoveredAt }) => recoveredAt !== undefined);
}

/**
 * How long a request waited for its 503, or went unanswered while the database was away. The clock starts
 * when it was sent or, if it was already under way, when the fault began.
 */
export function timeToRefuse(one: Exchange, history: History): number {
  const met = databaseFaults(history).filter((fault) => overlap(fault, one) >= 0);
  // A long poll that began earlier is waiting for a person.
  const outages = met.flatMap(({ away }) =>
    away && (one.op !== "wait" || away.from <= one.from) ? away : [],
  );
  const startedAt = Math.max(one.from, ...met.map(({ from }) => from));
  const refusedAfter = one.status === 503 && one.op !== "wait" ? one.to - startedAt : 0;
  return Math.max(refusedAfter, ...outages.map((away) => overlap(away, one)));
}

export function* slowRefusals(history: History): Iterable<string> {
  for (const one of history.exchanges) {
    const ms = timeToRefuse(one, history);
    if (ms > ANSWER_LIMIT_MS) yield `${Math.round(ms)} ms: ${summarize(one)}.`;
  }
}

/** An edit passes the gate again, which refuses it under the tighter policy, past a deadline or over a limit. */
function isRefusedEdit(one: Exchange, { faults }: History): boolean {
  if (one.op !== "decide" || one.status !== 422) return false;
  const metPolicy = faults.some((fault) => fault.kind === "policy" && overlap(fault, one) >= 0);
  return metPolicy || "deadline" in one.args || "amount" in one.args;
}

export function* wrongAnswers(history: History): Iterable<string> {
  const outages = history.faults.flatMap(({ away }) => away ?? []);
  for (const one of history.exchanges) {
    if (one.status === null) {
      const wasStopped = history.faults.some(
        (fault) => fault.replica === one.replica && overlap(fault, one) >= 0,
      );
      if (!wasStopped) yield `A running replica dropped ${summarize(one)}.`;
    } else if (one.status !== 503) {
      const refusal = (one.crowd ? REFUSALS_OF_A_CROWD : REFUSALS)[one.op];
      const isUsual = isAcknowledged(one) || one.status === refusal || isRefusedEdit(one, history);
      if (!isUsual) yield `Unexpected: ${summarize(one)}. ${one.reply.log ?? ""}`.trim();
      else if (outages.some((away) => contains(away, one))) yield `Without a database: ${summarize(one)}.`;
    }
  }
}

export function* failedRecoveries(history: History): Iterable<string> {
  yield* history.crashes;
  const faults = databaseFaults(history);
  for (const { kind, to, recoveredAt } of faults) {
    if ((recoveredAt ?? Infinity) - to > RECOVERY_LIMIT_MS) {
      yield `A replica did not come back after the ${kind} that ended at ${Math.round(to)} ms.`;
    }
  }
  const excuses = history.faults.filter((fault) => faults.includes(fault) || fault.kind === "sigterm");
  for (const one of history.exchanges.filter(({ status }) => status === 503)) {
    const isExcused = excuses.some(({ from, to }) => overlap({ from, to: to + RECOVERY_LIMIT_MS }, one) >= 0);
    if (!isExcused) yield `The database was well: ${summarize(one)}.`;
  }
}

/** A waiter must hear of a decision, also when the notice fell into a lost connection. */
export function* lostWakeUps(history: History): Iterable<string> {
  const votes = only(history, "decide").filter(isAcknowledged);
  const decidedAt = new Map(votes.map(({ callId, to }) => [callId, to]));
  const outages = databaseFaults(history);
  for (const wait of only(history, "wait")) {
    const late = { from: Math.max(wait.from, decidedAt.get(wait.callId) ?? Infinity), to: wait.to };
    const excused = outages.reduce((sum, fault) => sum + Math.max(0, overlap(fault, late)), 0);
    if (late.to - late.from - excused > RECOVERY_LIMIT_MS) yield `Call ${wait.callId}: ${summarize(wait)}.`;
  }
}
