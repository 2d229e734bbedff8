import type { ReactNode } from "react";
import type { Filters } from "@/components/inbox/filters";
import { formatMoment } from "@/components/ui/format-time";
import type { Figures, Period, Stats } from "@/lib/core/schema/stats";
import { BarChart, type BarChartProps } from "./bar-chart";
import { formatBytes, formatCount, formatSeconds } from "./format";
import { bypassHref, callsHref } from "./links";

export function Charts({ stats, scope }: { stats: Stats; scope: Filters }): ReactNode {
  function overTime(
    values: (step: Figures) => number[],
    href: (period: Period) => string | undefined,
  ): Pick<BarChartProps, "bars" | "ticks"> {
    const bars = stats.series.map(({ from, to, ...step }) => ({
      label: `${formatMoment(from)} to ${formatMoment(to)}`,
      values: values(step),
      href: href({ from, to }),
    }));
    return { bars, ticks: [formatMoment(stats.from), "Now"] };
  }

  const times = stats.decision_times;
  const bound = (index: number): string => formatSeconds(times.at(index)?.up_to_seconds ?? null);
  return (
    <div className="grid gap-3 md:grid-cols-2">
      <BarChart
        title="Calls"
        series={[
          { name: "Allowed", tone: "quiet" },
          { name: "Held", tone: "accent" },
          { name: "Refused", tone: "danger" },
          ...(stats.totals.observed > 0 ? [{ name: "Observed", tone: "warning" } as const] : []),
        ]}
        format={formatCount}
        {...overTime(
          (step) => [step.allowed, step.needed_person, step.denied_by_gate, step.observed],
          (period) => callsHref(scope, period),
        )}
      />
      <BarChart
        title="Unauthorized calls"
        series={[{ name: "Calls", tone: "danger" }]}
        format={formatCount}
        {...overTime(
          (step) => [step.unauthorized],
          (period) => callsHref(scope, period, { only: "unauthorized" }),
        )}
      />
      <BarChart
        title="Bypass attempts"
        series={[
          { name: "Forged", tone: "danger" },
          { name: "Replayed", tone: "accent" },
          { name: "Mismatched", tone: "quiet" },
        ]}
        format={formatCount}
        {...overTime(
          (step) => [step.forged, step.replayed, step.mismatched],
          (period) => bypassHref(scope, period),
        )}
      />
      <BarChart
        title="Sensitive data"
        series={[
          { name: "Stopped", tone: "accent" },
          { name: "Released", tone: "warning" },
        ]}
        format={formatBytes}
        {...overTime(
          (step) => [step.bytes_stopped, step.bytes_released],
          (period) => callsHref(scope, period, { only: "sensitive" }),
        )}
      />
      <BarChart
        title="Time to decision"
        series={[{ name: "Calls", tone: "accent" }]}
        format={formatCount}
        bars={times.map(({ up_to_seconds, calls }, index) => ({
          label: up_to_seconds === null ? `Over ${bound(-2)}` : `Up to ${bound(index)}`,
          values: [calls],
        }))}
        ticks={["0 s", bound(3), bound(7), bound(11), "Longer"]}
      />
      <BarChart
        title="Approvals"
        series={[
          { name: "Slower", tone: "accent" },
          { name: "Quick", tone: "warning" },
        ]}
        format={formatCount}
        {...overTime(
          (step) => [step.approvals - step.quick_approvals, step.quick_approvals],
          (period) => callsHref(scope, period, { only: "approved" }),
        )}
      />
    </div>
  );
}
