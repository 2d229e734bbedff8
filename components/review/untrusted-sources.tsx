import type { ReactNode } from "react";
import { Card, Section } from "@/components/ui/card";
import type { Call } from "@/lib/schema/call";
import type { Part } from "@/lib/schema/part";
import { SourceCard } from "./source-card";

/** The most telling evidence first, then parts with a match, then the rest. */
function byRelevance(parts: Part[], call: Call): Part[] {
  const spans = [...(call.evidence ?? []), ...(call.trace ?? []).flatMap((row) => row.matches)];
  const ranks = new Map([...new Set(spans.map((span) => span.part_ref))].map((ref, rank) => [ref, rank]));
  const rankOf = (part: Part): number => ranks.get(part.ref) ?? ranks.size;
  return parts.toSorted((first, second) => rankOf(first) - rankOf(second));
}

export function UntrustedSources({ parts, call }: { parts: Part[]; call: Call }): ReactNode {
  return (
    <Section
      title="Untrusted sources"
      aside={<p className="text-xs text-muted">Anyone could have written these</p>}
    >
      {byRelevance(parts, call).map((part) => (
        <SourceCard key={part.ref} part={part} call={call} alone={parts.length === 1} />
      ))}
      {parts.length === 0 && (
        <Card className="px-4 py-3 text-muted">
          None were reported. The agent may still have read something that was left out.
        </Card>
      )}
    </Section>
  );
}
