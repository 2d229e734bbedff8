import type { Approvals, Figures, Stats } from "@/lib/core/schema/stats";
import { type Figure, type Tally, WAIT_BOUNDS } from "./count-events";
import type { Quantiles } from "./decision-times";

/** The figures that tallies give. */
export type Counts = Omit<Figures, keyof Quantiles>;

type Histogram = Stats["decision_times"];

export function sumOf(tallies: Tally[], figure: Figure, label?: string): number {
  let sum = 0;
  for (const tally of tallies) {
    if (tally.figure === figure && (label === undefined || tally.label === label)) sum += tally.amount;
  }
  return sum;
}

/** A call whose approval was taken back is undecided again. Prometheus is not told, since its counters only rise. */
export function withTakeBacksUndone<Row extends Tally>(rows: Row[]): Row[] {
  const undone = rows
    .filter(({ figure }) => figure === "taken_back")
    .flatMap((row) => [
      { ...row, figure: "wait", amount: -row.amount },
      { ...row, figure: "reviewed", label: "approved", amount: -row.amount },
    ]);
  return [...rows, ...undone];
}

export function byReviewer(tallies: Tally[]): Map<string, Tally[]> {
  return Map.groupBy(
    tallies.filter(({ figure }) => figure.endsWith("approval")),
    ({ label }) => label,
  );
}

export function decisionTimes(tallies: Tally[]): Histogram {
  return [...WAIT_BOUNDS, null].map((bound) => ({
    up_to_seconds: bound,
    calls: sumOf(tallies, "wait", String(bound ?? "+Inf")),
  }));
}

export function approvalsOf(tallies: Tally[]): Approvals {
  return {
    approvals: sumOf(tallies, "approval"),
    quick_approvals: sumOf(tallies, "quick_approval"),
    high_risk_approvals: sumOf(tallies, "high_risk_approval"),
  };
}

export function figuresOf(tallies: Tally[]): Counts {
  const sum = (figure: Figure, label?: string): number => sumOf(tallies, figure, label);
  const [gated, observed] = [sum("submitted"), sum("observed")];
  const [would_allow, would_ask] = [sum("observed", "ALLOW"), sum("observed", "REQUIRE_HUMAN_APPROVAL")];
  const allowed = sum("submitted", "ALLOW");
  const needed_person = sum("submitted", "REQUIRE_HUMAN_APPROVAL");
  const denied_by_gate = gated - allowed - needed_person;
  const denied_by_person = sum("reviewed", "denied");
  const forged = sum("redemption", "invalid");
  const replayed = sum("redemption", "already_used");
  const mismatched = sum("redemption", "mismatch");
  return {
    calls: gated + observed,
    allowed,
    needed_person,
    denied_by_gate,
    observed,
    would_allow,
    would_ask,
    would_deny: observed - would_allow - would_ask,
    denied_by_person,
    // A kill switch stops good calls too, so it says nothing of the agent.
    unauthorized: denied_by_gate - sum("submitted", "DENY_KILL_SWITCH") + denied_by_person,
    redemption_attempts: sum("redemption"),
    bypass_attempts: forged + replayed + mismatched,
    forged,
    replayed,
    mismatched,
    bytes_stopped: sum("bytes", "stopped"),
    bytes_released: sum("bytes", "released"),
    bytes_observed: sum("bytes", "observed"),
    redeemed: sum("redeemed"),
    no_outcome: sum("redeemed") - sum("completed"),
    decided: sum("reviewed"),
    ...approvalsOf(tallies),
  };
}
