import { clsx } from "clsx";
import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { TONE_CLASSES, type Tone } from "@/components/ui/tone";

interface StepProps {
  icon: LucideIcon;
  tone?: Tone;
  at: string;
  title: ReactNode;
  badges?: ReactNode;
  /** Sets it off from the reading that led up to it. */
  framed?: boolean;
  children?: ReactNode;
}

/** To the second, since steps are often that close. The day is named unless it is today. */
function clockTime(at: Date): string {
  const isToday = at.toDateString() === new Date().toDateString();
  return at.toLocaleString(undefined, { dateStyle: isToday ? undefined : "medium", timeStyle: "medium" });
}

export function Step({
  icon: Icon,
  tone = "neutral",
  at,
  title,
  badges,
  framed,
  children,
}: StepProps): ReactNode {
  return (
    <li className="group flex gap-2 sm:gap-3">
      <div className="flex flex-col items-center">
        <span className="h-1.5 w-px bg-line-strong group-first:invisible" />
        <span className={clsx("grid size-7 place-items-center rounded-full", TONE_CLASSES[tone])}>
          <Icon className="size-3.5" />
        </span>
        <span className="w-px flex-1 bg-line-strong group-last:invisible" />
      </div>
      <div
        className={clsx(
          "mb-2 flex min-w-0 flex-1 flex-col gap-1 rounded-lg border px-3 py-2 wrap-anywhere",
          framed ? "bg-surface shadow-xs" : "border-transparent",
        )}
      >
        <div className="flex flex-wrap items-center gap-x-2 gap-y-1">
          <h2 className="min-w-0 font-medium">{title}</h2>
          {badges}
          <time dateTime={at} className="ml-auto text-xs whitespace-nowrap text-muted tabular-nums">
            {clockTime(new Date(at))}
          </time>
        </div>
        {children}
      </div>
    </li>
  );
}
