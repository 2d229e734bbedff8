import { ChevronRight } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Badge } from "@/components/ui/badge";
import { Card } from "@/components/ui/card";
import { OutsideText } from "@/components/ui/outside-text";
import type { Call } from "@/lib/schema/call";
import type { Authority, Part } from "@/lib/schema/part";
import { highlightsIn, PartText } from "./part-text";

const AUTHORITY_LABELS: Record<Authority, string> = {
  system: "System",
  developer: "Developer",
  user: "User",
  tool_output: "Tool output",
  untrusted_data: "Outside data",
};

function describeOrigin(part: Part): string {
  return [
    AUTHORITY_LABELS[part.authority],
    part.source,
    part.type,
    part.media_type,
    part.classification,
    part.owner && `owned by ${part.owner}`,
    part.supplied_by === "agent" && "as reported by the agent",
    part.uri,
  ]
    .filter(Boolean)
    .join(" · ");
}

/** Starts open when it is untrusted and something in it is highlighted, or when `alone`. */
export function SourceCard({ part, call, alone }: { part: Part; call: Call; alone?: boolean }): ReactNode {
  const { matches, evidence } = highlightsIn(part, call);
  const [open, setOpen] = useState(alone || (!part.trusted && matches.length + evidence.length > 0));
  return (
    <Card>
      <details open={open} onToggle={(event) => setOpen(event.currentTarget.open)} className="group">
        <summary className="flex list-none items-start gap-2 px-4 py-2.5 -outline-offset-2 group-open:border-b">
          <span className="min-w-0 flex-1 wrap-anywhere">
            <span className="block font-medium">
              <OutsideText>{part.turn ? `Request in turn ${part.turn}` : part.id}</OutsideText>
            </span>
            <span className="block text-xs text-muted">
              <OutsideText>{describeOrigin(part)}</OutsideText>
            </span>
          </span>
          {matches.length > 0 && (
            <Badge tone={part.trusted ? "success" : "warning"}>
              {matches.length} {matches.length === 1 ? "match" : "matches"}
            </Badge>
          )}
          <ChevronRight className="mt-0.5 text-muted group-open:rotate-90" />
        </summary>
        {open && <PartText part={part} matches={matches} evidence={evidence} />}
      </details>
    </Card>
  );
}
