import { Bot, ChevronRight, CircleCheck, Globe, Server, Split, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { Badge, type BadgeProps } from "@/components/ui/badge";
import type { Origin, TraceRow } from "@/lib/core/schema/trace";
import { useGuide } from "./guide";

export const ORIGIN_BADGES: Record<Origin, BadgeProps> = {
  trusted: { tone: "success", icon: CircleCheck, children: "From trusted text" },
  host: { icon: Server, children: "From your systems" },
  untrusted: { tone: "warning", icon: TriangleAlert, children: "From untrusted text" },
  mixed: { tone: "warning", icon: Split, children: "Mixed origin" },
  model: { icon: Bot, children: "Not traced this turn" },
};

type Traced = Pick<TraceRow, "origin" | "matches">;

function OriginBadge({ origin, matches }: Traced): ReactNode {
  const { showPassages } = useGuide();
  const { children, ...look } = ORIGIN_BADGES[origin];
  if (matches.length === 0) return <Badge {...look}>{children}</Badge>;
  return (
    <button
      type="button"
      data-origin
      title="Show the source"
      className="flex h-6 scroll-my-32 items-center rounded hover:brightness-95"
      onClick={(event) => showPassages(matches, event.currentTarget)}
    >
      <Badge {...look}>
        {children}
        <ChevronRight className="-mr-0.5 size-3" />
      </Badge>
    </button>
  );
}

export function OriginBadges({ traced, listed }: { traced?: Traced; listed?: boolean }): ReactNode {
  // An address that the user gave is no alarm, and red that is always there stops being seen.
  const unlistedTone = traced?.origin === "trusted" ? "neutral" : "danger";
  return (
    <span className="flex min-h-6 flex-wrap items-center gap-x-1.5 font-sans">
      {listed !== undefined && (
        <Badge tone={listed ? "success" : unlistedTone} icon={Globe}>
          {listed ? "Allowlisted" : "Not allowlisted"}
        </Badge>
      )}
      {traced && <OriginBadge origin={traced.origin} matches={traced.matches} />}
    </span>
  );
}
