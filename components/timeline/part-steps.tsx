import { CornerDownRight, FileText, MessageSquare } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { toolOf } from "@/components/review/describe-part";
import { PartFacts } from "@/components/review/part-facts";
import { Badge } from "@/components/ui/badge";
import { OutsideText } from "@/components/ui/outside-text";
import type { PartSummary, TimelineEntry } from "@/lib/core/schema/timeline";
import { Step } from "./step";

type EntryOf<Kind> = Extract<TimelineEntry, { kind: Kind }>;

/** The store words an intent's `source` itself, so these are all that there are. */
const ASKERS: Record<string, string> = {
  user: "the user asked",
  operator: "the operator's standing purpose",
  schedule: "the schedule asked",
  external: "someone outside asked",
  model: "another agent asked",
};

function Excerpt({ part }: { part: PartSummary }): ReactNode {
  if (part.erased) return <p className="text-muted italic">Content erased</p>;
  return (
    <blockquote className="border-l-2 border-line-strong pl-2.5">
      <OutsideText>{part.excerpt}</OutsideText>
      {part.characters > part.excerpt.length && (
        <span className="text-muted">… ({part.characters.toLocaleString("en")} characters in all)</span>
      )}
    </blockquote>
  );
}

function TrustBadge({ trusted }: PartSummary): ReactNode {
  return trusted ? <Badge>Trusted</Badge> : <Badge tone="warning">Untrusted</Badge>;
}

export function TurnStep({ at, turn, part }: EntryOf<"turn">): ReactNode {
  const asker = ASKERS[part.source ?? ""];
  return (
    <Step
      icon={MessageSquare}
      tone="accent"
      at={at}
      title={asker ? `Turn ${turn}: ${asker}` : `Turn ${turn}`}
      badges={!part.trusted && <TrustBadge {...part} />}
    >
      <Excerpt part={part} />
    </Step>
  );
}

export function SourceStep({ at, part, tool }: EntryOf<"source">): ReactNode {
  return (
    <Step
      icon={FileText}
      tone={part.trusted ? "neutral" : "warning"}
      at={at}
      title={
        <>
          <span className="font-normal text-muted">Read</span>{" "}
          <bdi>
            <OutsideText>{tool || toolOf(part) || part.id}</OutsideText>
          </bdi>
        </>
      }
      badges={<TrustBadge {...part} />}
    >
      <PartFacts
        part={part}
        first={["Supplied by", part.supplied_by === "host" ? "The application" : "The agent"]}
      />
      <div className="text-muted">
        <Excerpt part={part} />
      </div>
    </Step>
  );
}

export function HandoffStep({ at, session_id, agent, part }: EntryOf<"handoff">): ReactNode {
  return (
    <Step
      icon={CornerDownRight}
      at={at}
      title={
        <Link href={`/sessions/${session_id}`} prefetch={false} className="link">
          Handed off to {agent}
        </Link>
      }
      badges={<Badge>A model's words</Badge>}
    >
      <Excerpt part={part} />
    </Step>
  );
}
