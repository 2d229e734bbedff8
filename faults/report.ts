import { RULES, type Violation } from "./check";
import { timeToRefuse } from "./check/availability";
import { redemptionsOf } from "./check/redemptions";
import { triesPastDeadline, triesWithoutRole } from "./check/rules";
import { isUnder, stopsOf } from "./check/stops";
import { type History, isInDoubt, only } from "./history";

const EXAMPLES = 3;

/** What the run put to the test. A rule that nothing tested holds for no reason. */
export function figuresOf(history: History): Record<string, number> {
  const { exchanges, faults } = history;
  const requests = only(history, "submit", "redeem");
  const stops = [...stopsOf(history, "kill"), ...stopsOf(history, "policy")];
  const worst = (times: number[]): number => Math.round(times.reduce((a, b) => Math.max(a, b), 0));
  return {
    requests: exchanges.length,
    "without an answer": exchanges.filter(({ status }) => status === null).length,
    "answered 503": exchanges.filter(({ status }) => status === 503).length,
    calls: history.calls.length,
    "audit events": history.events.length,
    "calls redeemed": new Set(redemptionsOf(history).map(({ callId }) => callId)).size,
    "redemptions refused": only(history, "redeem").filter(({ status }) => status === 403).length,
    "tries answered under a stop": requests.filter((one) => !isInDoubt(one) && isUnder(stops, one)).length,
    "tries without the role": triesWithoutRole(history).filter((one) => !isInDoubt(one)).length,
    "tries past a deadline": triesPastDeadline(history).filter((one) => !isInDoubt(one)).length,
    "calls refused by a limit": history.calls.filter(({ reasons }) =>
      reasons.some(({ code }) => code.startsWith("limit")),
    ).length,
    "revocations without an answer": only(history, "revoke").filter(({ status }) => status === null).length,
    "tries in a revoked session": requests.filter(({ reply }) => reply.code === "session_ended").length,
    "slowest 503, ms": worst(exchanges.map((one) => timeToRefuse(one, history))),
    "the same from its sending, ms": worst(
      exchanges.map((one) => (one.status === 503 && one.op !== "wait" ? one.to - one.from : 0)),
    ),
    "slowest recovery, ms": worst(faults.map(({ to, recoveredAt }) => (recoveredAt ?? to) - to)),
  };
}

export function report(history: History, violations: Violation[]): string {
  const row = (name: string, count: number): string => `  ${name.padEnd(32)}${String(count).padStart(8)}`;
  const kinds = [...Map.groupBy(history.faults, ({ kind }) => kind)].toSorted(([a], [b]) =>
    a.localeCompare(b),
  );
  return [
    "Faults",
    ...kinds.map(([kind, faults]) => row(kind, faults.length)),
    "Load",
    ...Object.entries(figuresOf(history)).map(([name, count]) => row(name, count)),
    "Violations",
    ...Object.keys(RULES).flatMap((rule) => {
      const found = violations.filter((violation) => violation.rule === rule);
      return [row(rule, found.length), ...found.slice(0, EXAMPLES).map(({ detail }) => `    ${detail}`)];
    }),
  ].join("\n");
}
