import { clsx } from "clsx";
import { type ReactNode, useSyncExternalStore } from "react";
import { formatDuration } from "./format-time";

const URGENT_MS = 5 * 60_000;

function everySecond(onTick: () => void): () => void {
  const timer = setInterval(onTick, 1000);
  return () => clearInterval(timer);
}

/** Renders again only when the clock changes what `read` returns. */
function useClock<Reading extends string | boolean>(read: (now: number) => Reading): Reading {
  const readNow = (): Reading => read(Math.ceil(Date.now() / 1000) * 1000);
  return useSyncExternalStore(everySecond, readNow, readNow);
}

function Time({ at, className, children }: { at: string; className?: string; children: string }): ReactNode {
  return (
    <time
      dateTime={at}
      title={new Date(at).toLocaleString()}
      className={clsx("whitespace-nowrap", className)}
    >
      {children}
    </time>
  );
}

export function RelativeTime({ at }: { at: string }): ReactNode {
  const text = useClock((now) => {
    const age = now - Date.parse(at);
    return age < 120_000 ? "just now" : `${formatDuration(age)} ago`;
  });
  return <Time at={at}>{text}</Time>;
}

export function Countdown({ until }: { until: string }): ReactNode {
  const end = Date.parse(until);
  const text = useClock((now) => (end > now ? `${formatDuration(end - now)} left` : "No time left"));
  const urgent = useClock((now) => end - now < URGENT_MS);
  return (
    <Time at={until} className={clsx("tabular-nums", urgent && "font-medium text-danger")}>
      {text}
    </Time>
  );
}
