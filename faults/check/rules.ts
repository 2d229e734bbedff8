import Big from "big.js";
import { contains, type Exchange, type History, isAcknowledged, only, overlap, summarize } from "../history";
import { redemptionsOf } from "./redemptions";
import { isLetIn } from "./stops";

/** For the machine's time of day, which may wander from the monotonic clock during a run. */
const CLOCK_SLACK_MS = 100;

/** The earliest that the replica's clock can have shown while it had the request. */
function earliestClock(one: Exchange, { faults, startedAt }: History): number {
  const offsets = faults.flatMap((fault) => {
    if (!fault.step?.replicas.includes(one.replica) || overlap(fault, one) < 0) return [];
    return contains(fault, one) ? fault.step.offsetMs : [0, fault.step.offsetMs];
  });
  return startedAt + one.from + (offsets.length > 0 ? Math.min(...offsets) : 0) - CLOCK_SLACK_MS;
}

/** The submits, approvals and redemptions that a replica got when its own clock was past the call's deadline. */
export function triesPastDeadline(history: History): Exchange[] {
  const isLate = (one: Exchange): boolean =>
    "args" in one && Date.parse(String(one.args.deadline)) < earliestClock(one, history);
  const dated = only(history, "submit", "decide", "redeem").filter(({ args }) => args.deadline);
  // A retry may be told what an earlier try did in time.
  const tries = Map.groupBy(dated, (one) => (one.op === "decide" ? `${one.callId} ${one.from}` : one.key));
  return [...tries.values()].filter((same) => same.every(isLate)).flat();
}

export function* passedDeadline(history: History): Iterable<string> {
  for (const one of triesPastDeadline(history).filter(isAcknowledged)) {
    const passed =
      one.op === "submit" ? isLetIn(one) : one.op === "redeem" || one.reply.status === "approved";
    if (passed) yield `Call ${"callId" in one ? one.callId : one.reply.id} was too late: ${summarize(one)}.`;
  }
}

/** The submits and redemptions that were sent after the loss of their principal's role had been acknowledged. */
export function triesWithoutRole(history: History): Exchange[] {
  const lost = only(history, "demote").filter(isAcknowledged);
  const lostAt = new Map(lost.map(({ reply, to }) => [reply.id, to]));
  return only(history, "submit", "redeem").filter(
    (one) => one.from > (lostAt.get(one.sessionId) ?? Infinity),
  );
}

export function* passedLostRole(history: History): Iterable<string> {
  for (const one of triesWithoutRole(history).filter(isAcknowledged)) {
    if (one.op === "redeem" || isLetIn(one)) yield `The principal had lost the role: ${summarize(one)}.`;
  }
}

/** By what executors were told and what is stored, since either can lack a redemption. */
export function* exceededLimits(history: History): Iterable<string> {
  const told = new Set(redemptionsOf(history).map(({ callId }) => callId));
  const redeemed = history.calls.filter(({ id, status }) => status === "redeemed" || told.has(id));
  for (const { id, tools, sum, max } of history.limits) {
    const counted = redeemed.filter(({ tool }) => tools?.includes(tool) ?? true);
    for (const [principal, calls] of Map.groupBy(counted, (call) => call.principal_id)) {
      const amounts = calls.map(({ args }) => (sum ? Number(args[sum.slice(1)]) : 1));
      const total = amounts.reduce((soFar, amount) => soFar.plus(amount), new Big(0));
      if (total.gt(max)) yield `${principal} redeemed ${total} under the limit "${id}" of ${max}.`;
    }
  }
}
