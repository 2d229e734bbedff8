import { clsx } from "clsx";
import {
  Bot,
  ChevronRight,
  CircleCheck,
  Globe,
  type LucideIcon,
  Pencil,
  Server,
  Split,
  TriangleAlert,
  User,
} from "lucide-react";
import type { ReactNode } from "react";
import { Badge } from "@/components/ui/badge";
import type { Tone } from "@/components/ui/tone";
import type { Origin, TraceRow } from "@/lib/core/schema/trace";
import { useGuide } from "./guide";

interface OriginLook {
  tone?: Tone;
  icon: LucideIcon;
  children: string;
}

export const ORIGIN_BADGES: Record<Origin, OriginLook> = {
  trusted: { tone: "success", icon: CircleCheck, children: "From trusted text" },
  host: { tone: "accent", icon: Server, children: "From your systems" },
  untrusted: { tone: "warning", icon: TriangleAlert, children: "From untrusted text" },
  mixed: { tone: "warning", icon: Split, children: "Mixed origin" },
  model: { icon: Bot, children: "Not traced" },
};

const HINTS: Partial<Record<Origin, string>> = {
  host: "It is real, but the user did not give it.",
  model: "No source and no turn holds this whole value.",
};

/** A shorter value stands in a long conversation by chance. */
const TELLING_LENGTH = 4;

export type Traced = Pick<TraceRow, "origin" | "matches" | "turn" | "edited_by"> & { text: string };

/** The earlier turn in which the user gave the value, unless that may be chance and another source has it too. */
export function turnOf({ origin, turn, text }: Traced): number | undefined {
  return origin === "model" || text.length >= TELLING_LENGTH ? turn : undefined;
}

function lookOf(traced: Traced): OriginLook {
  const turn = turnOf(traced);
  return turn
    ? { tone: "success", icon: User, children: `From the user, turn ${turn}` }
    : ORIGIN_BADGES[traced.origin];
}

/** What a reviewer typed needs no source, and is not the model's. */
function isTypedIn(traced: Traced): boolean {
  return traced.edited_by !== undefined && lookOf(traced) === ORIGIN_BADGES.model;
}

function OriginBadge({ traced, compact }: { traced: Traced; compact?: boolean }): ReactNode {
  const { showPassages } = useGuide();
  const { children: label, ...look } = lookOf(traced);
  const hint = turnOf(traced) ? undefined : HINTS[traced.origin];
  const title = [compact && `${label}.`, hint].filter(Boolean).join(" ");
  const hasSource = traced.matches.length > 0;
  const badge = (
    <Badge {...look}>
      <span className={clsx(compact && "sr-only")}>{label}</span>
      {hasSource && !compact && <ChevronRight className="-mr-0.5 size-3" />}
    </Badge>
  );
  if (!hasSource) {
    return (
      <span title={title} className="relative flex">
        {badge}
      </span>
    );
  }
  return (
    <button
      type="button"
      data-origin
      title={`${title} Show the source`.trim()}
      className="relative flex h-6 scroll-my-32 items-center rounded hover:brightness-95"
      onClick={(event) => showPassages(traced.matches, event.currentTarget)}
    >
      {badge}
    </button>
  );
}

/** A `compact` origin is only its icon, which an `OriginLegend` explains. */
export function OriginBadges(props: {
  traced?: Traced;
  listed?: boolean;
  guessed?: boolean;
  compact?: boolean;
}): ReactNode {
  const { traced, listed, guessed, compact } = props;
  // An address that the user gave is no alarm, and red that is always there stops being seen.
  const unlistedTone = traced && lookOf(traced).tone === "success" ? "neutral" : "danger";
  return (
    <span className="flex min-h-6 flex-wrap items-center gap-x-1.5 font-sans">
      {guessed && (
        <Badge tone="warning" icon={Globe}>
          May be a destination
        </Badge>
      )}
      {listed !== undefined && !guessed && (
        <Badge tone={listed ? "success" : unlistedTone} icon={Globe}>
          {listed ? "Allowlisted" : "Not allowlisted"}
        </Badge>
      )}
      {traced?.edited_by && (
        <Badge tone="accent" icon={Pencil}>
          Edited by {traced.edited_by}
        </Badge>
      )}
      {traced && !isTypedIn(traced) && <OriginBadge traced={traced} compact={compact} />}
    </span>
  );
}

export function OriginLegend({ values }: { values: Traced[] }): ReactNode {
  const turns = [...new Set(values.flatMap((value) => turnOf(value) ?? []))].sort((a, b) => a - b);
  const icons = new Map(
    values
      .filter((value) => !isTypedIn(value))
      .map(lookOf)
      .map(({ icon, children }) => [icon, children]),
  );
  if (turns.length > 1) icons.set(User, `From the user, turns ${turns.join(", ")}`);
  return (
    <p aria-hidden="true" className="mt-1.5 flex flex-wrap justify-end gap-x-3 text-xs text-muted">
      {Array.from(icons, ([Icon, label]) => (
        <span key={label} className="flex items-center gap-1">
          <Icon className="size-3" />
          {label}
        </span>
      ))}
    </p>
  );
}
