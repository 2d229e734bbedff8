import { AggregatorRegistry } from "prom-client";
import { observedAgents } from "@/lib/core/gate/observing";
import { QUICK_APPROVAL_SECONDS } from "@/lib/core/limits";
import { Decision } from "@/lib/core/schema/call";
import type { Approvals } from "@/lib/core/schema/stats";
import type { Runtime } from "@/lib/server/store/runtime";
import { ALL_TIME, type Tally } from "./count-events";
import { approvalsOf, byReviewer, type Counts, decisionTimes, figuresOf, sumOf } from "./figures";

type Labels = Record<string, string>;
type Row = Tally & { agent: string; tool: string };

interface Sample {
  labels: Labels;
  value: number;
  metricName?: string;
}

/** One agent's use of one tool. */
interface Pair {
  labels: Labels;
  tallies: Tally[];
  figures: Counts;
}

const PREFIX = "countersign_";

function metric(name: string, help: string, values: Sample[], type?: "histogram"): object {
  const plainType = name.endsWith("_total") ? "counter" : "gauge";
  return { name: PREFIX + name, help, type: type ?? plainType, values, aggregator: "first" };
}

function decisionSeconds({ labels, tallies, figures }: Pair): Sample[] {
  if (figures.needed_person === 0) return [];
  const name = `${PREFIX}decision_seconds`;
  let below = 0;
  const buckets = decisionTimes(tallies).map(({ up_to_seconds, calls }) => {
    below += calls;
    const le = String(up_to_seconds ?? "+Inf");
    return { metricName: `${name}_bucket`, labels: { ...labels, le }, value: below };
  });
  return [
    ...buckets,
    { metricName: `${name}_sum`, labels, value: sumOf(tallies, "wait_ms") / 1000 },
    { metricName: `${name}_count`, labels, value: below },
  ];
}

/** Zeros are written too: `increase` misses the step from an absent series to 1, which is the first attack. */
function callMetrics(pairs: Pair[]): object[] {
  const each = (figure: keyof Counts, more?: Labels): Sample[] =>
    pairs.map(({ labels, figures }) => ({ labels: { ...labels, ...more }, value: figures[figure] }));
  const byDecision = pairs.flatMap(({ labels, tallies }) =>
    Decision.options.map((decision) => ({
      labels: { ...labels, decision },
      value: sumOf(tallies, "submitted", decision),
    })),
  );
  const observed = pairs.filter(({ figures }) => figures.observed > 0);
  const byWould = observed.flatMap(({ labels, tallies }) =>
    Decision.options
      .filter((would) => would !== "DENY_KILL_SWITCH")
      .map((would) => ({ labels: { ...labels, would }, value: sumOf(tallies, "observed", would) })),
  );
  const bypasses = (["forged", "replayed", "mismatched"] as const).flatMap((kind) => each(kind, { kind }));
  return [
    metric("calls_total", "Gated calls, by the gate's decision.", byDecision),
    metric(
      "observed_calls_total",
      "Calls that were not gated, by the decision they would have had.",
      byWould,
    ),
    metric("unauthorized_calls_total", "Calls that the policy or a person denied.", each("unauthorized")),
    metric("redemption_attempts_total", "Redemptions, granted or refused.", each("redemption_attempts")),
    metric("bypass_attempts_total", "Forged, replayed or mismatched redemptions.", bypasses),
    metric("sensitive_bytes_total", "Bytes of sensitive data in refused, held or observed calls.", [
      ...each("bytes_stopped", { fate: "stopped" }),
      ...each("bytes_released", { fate: "released" }),
      ...each("bytes_observed", { fate: "observed" }),
    ]),
    metric("redeemed_calls_total", "Calls redeemed.", each("redeemed")),
    metric(
      "calls_without_outcome",
      "Redeemed calls whose outcome has not been reported.",
      each("no_outcome"),
    ),
    metric("decision_seconds", "Time until people decided.", pairs.flatMap(decisionSeconds), "histogram"),
  ];
}

function reviewerMetrics(rows: Row[]): object[] {
  const reviewers = [...byReviewer(rows)];
  const each = (figure: keyof Approvals): Sample[] =>
    reviewers.map(([reviewer, tallies]) => ({ labels: { reviewer }, value: approvalsOf(tallies)[figure] }));
  return [
    metric("approvals_total", "Approvals, by the reviewer's id.", each("approvals")),
    metric("quick_approvals_total", `Approvals within ${QUICK_APPROVAL_SECONDS} s.`, each("quick_approvals")),
    metric("high_risk_approvals_total", "Approvals of high-risk calls.", each("high_risk_approvals")),
  ];
}

async function stateMetrics({ db, control }: Runtime): Promise<object[]> {
  const pending = await db.prisma.call.count({ where: { status: "pending", expiresAt: { gt: new Date() } } });
  const { killSwitches, policy } = await control.fresh();
  const global = killSwitches.filter(({ scope }) => Object.keys(scope).length === 0).length;
  return [
    metric("pending_calls", "Calls that wait for a person.", [{ labels: {}, value: pending }]),
    metric("observed_agents", "Agents that are being observed, and so not gated.", [
      { labels: {}, value: observedAgents(policy, new Date()).length },
    ]),
    metric("kill_switches", "Kill switches engaged.", [
      { labels: { scope: "everything" }, value: global },
      { labels: { scope: "partial" }, value: killSwitches.length - global },
    ]),
  ];
}

/** Everything comes from the database, so every replica gives the same text and a restart resets nothing. */
export async function metricsText(runtime: Runtime): Promise<string> {
  // The row of zero stands for forged confirmations, which have no agent or tool, before the first one.
  const rows = await runtime.db.prisma.$queryRaw<Row[]>`
    SELECT agent, tool, figure, label, sum(amount)::float8 AS amount FROM ${ALL_TIME} GROUP BY 1, 2, 3, 4
    UNION ALL SELECT '', '', 'redemption', 'invalid', 0 ORDER BY 1, 2, 3, 4`;
  const pairs = [...Map.groupBy(rows, (row) => row.agent)].flatMap(([agent, ofAgent]) =>
    [...Map.groupBy(ofAgent, (row) => row.tool)].map(([tool, tallies]) => ({
      labels: { agent, tool },
      tallies,
      figures: figuresOf(tallies),
    })),
  );
  // This is prom-client's way to take finished values; its Histogram takes only single observations.
  const metrics = [...callMetrics(pairs), ...reviewerMetrics(rows), ...(await stateMetrics(runtime))];
  return AggregatorRegistry.aggregate([metrics]).metrics();
}
