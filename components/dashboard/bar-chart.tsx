import type { ReactNode } from "react";
import { Card } from "@/components/ui/card";

const FILLS = {
  quiet: "fill-line-strong dark:fill-muted/70",
  accent: "fill-accent-solid",
  warning: "fill-mark dark:fill-warning",
  danger: "fill-danger-solid",
};

export interface Bar {
  label: string;
  /** One for each series, from the bottom up. */
  values: number[];
  href?: string;
}

export interface BarChartProps {
  title: string;
  series: { name: string; tone: keyof typeof FILLS }[];
  bars: Bar[];
  /** Spread evenly under the bars. */
  ticks: string[];
  format: (value: number) => string;
}

function sum(values: number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

/** Sizes are percentages in attributes: they follow the card's width, and the CSP forbids inline styles. */
export function BarChart({ title, series, bars, ticks, format }: BarChartProps): ReactNode {
  const peak = Math.max(...bars.map(({ values }) => sum(values)));
  const slot = 100 / bars.length;

  function draw({ label, values, href }: Bar, index: number): ReactNode {
    if (sum(values) === 0) return null;
    const text = `${label}: ${series.map(({ name }, at) => `${name} ${format(values[at] ?? 0)}`).join(", ")}`;
    // One denial among thousands of calls must still show.
    const heights = values.map((value) => value && Math.max(1.5, (value / peak) * 96));
    return (
      <a key={label} href={href} role={href ? undefined : "img"} aria-label={text} className="group">
        <title>{text}</title>
        <rect
          x={`${index * slot}%`}
          width={`${slot}%`}
          height="100%"
          className="fill-transparent group-hover:fill-sunken"
        />
        {series.map(({ name, tone }, at) => (
          <rect
            key={name}
            x={`${(index + 0.15) * slot}%`}
            y={`${100 - sum(heights.slice(0, at + 1))}%`}
            width={`${slot * 0.7}%`}
            height={`${heights[at]}%`}
            className={FILLS[tone]}
          />
        ))}
      </a>
    );
  }

  return (
    <Card className="p-4">
      <figure className="flex flex-col text-xs text-muted">
        <figcaption className="flex flex-wrap items-center gap-x-3 gap-y-1">
          <h2 className="mr-auto text-sm font-semibold text-ink">{title}</h2>
          <span className="flex gap-3">
            {series.length > 1 &&
              series.map(({ name, tone }) => (
                <span key={name} className="flex items-center gap-1.5">
                  <svg aria-hidden="true" className="size-2">
                    <rect width="8" height="8" rx="2" className={FILLS[tone]} />
                  </svg>
                  {name}
                </span>
              ))}
          </span>
        </figcaption>
        {peak === 0 ? (
          <p className="mt-3 grid h-37 place-items-center rounded-md bg-canvas">None in this period</p>
        ) : (
          <>
            <p className="mt-3 tabular-nums">{format(peak)}</p>
            <svg
              aria-label={title}
              className="h-28 w-full overflow-visible border-b border-line-strong dark:border-muted/50"
            >
              {["4%", "52%"].map((y) => (
                <line
                  key={y}
                  x2="100%"
                  y1={y}
                  y2={y}
                  strokeDasharray="3 3"
                  className="stroke-line dark:stroke-line-strong"
                />
              ))}
              {bars.map(draw)}
            </svg>
            <p className="mt-1 flex justify-between">
              {ticks.map((tick) => (
                <span key={tick}>{tick}</span>
              ))}
            </p>
          </>
        )}
      </figure>
    </Card>
  );
}
