import type { ReactNode } from "react";
import { Card, Section } from "@/components/ui/card";
import type { Part } from "@/lib/core/schema/part";
import { currentPassage, type Guide, useGuide } from "./guide";
import { Paged } from "./pager";
import { SourceCard } from "./source-card";

const SOURCES_A_PAGE = 12;
const OPEN_AT_FIRST = 3;

interface SourcesProps {
  parts: Part[];
  turn: number;
}

/** The most telling evidence first, then parts with a match, then the rest. */
export function byRelevance(parts: Part[], highlights: Guide["highlights"]): Part[] {
  const ranks = new Map([...highlights.keys()].map((ref, rank) => [ref, rank]));
  const rankOf = (part: Part): number => ranks.get(part.ref) ?? ranks.size;
  return parts.toSorted((first, second) => rankOf(first) - rankOf(second));
}

function SourceList({ parts, turn, unit }: SourcesProps & { unit: string }): ReactNode {
  const { highlights, tour } = useGuide();
  const ranked = byRelevance(parts, highlights);
  const telling = ranked
    .filter((part) =>
      part.trusted
        ? part.authority === "tool_output" && highlights.has(part.ref)
        : parts.length === 1 || highlights.has(part.ref),
    )
    .slice(0, OPEN_AT_FIRST);
  const at = ranked.findIndex((part) => currentPassage(tour, part.ref));
  return (
    <Paged
      items={ranked}
      size={SOURCES_A_PAGE}
      unit={unit}
      weight="minor"
      className="flex flex-col gap-2"
      target={at < 0 ? undefined : { at, request: tour }}
    >
      {(shown) =>
        shown.map((part) => (
          <SourceCard key={part.ref} part={part} turn={turn} startsOpen={telling.includes(part)} />
        ))
      }
    </Paged>
  );
}

export function UntrustedSources(props: SourcesProps): ReactNode {
  return (
    <Section
      title="Untrusted sources"
      aside={<p className="text-xs text-muted">Anyone could have written these</p>}
    >
      <SourceList {...props} unit="sources" />
      {props.parts.length === 0 && (
        <Card className="px-4 py-3 text-muted">
          None were reported besides the request. The agent may still have read something that was left out.
        </Card>
      )}
    </Section>
  );
}

export function TrustedContext(props: SourcesProps): ReactNode {
  if (props.parts.length === 0) return null;
  return (
    <Section title="Trusted context" aside={<p className="text-xs text-muted">From your application</p>}>
      <SourceList {...props} unit="trusted parts" />
    </Section>
  );
}
