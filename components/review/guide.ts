import { createContext, use, useMemo, useState } from "react";
import type { Call } from "@/lib/core/schema/call";
import type { Span } from "@/lib/core/schema/trace";

export interface Highlights {
  /** Where the arguments' values stand, the most telling first. */
  matches: Span[];
  /** The passages that tell most. */
  evidence: Span[];
}

/** A walk through some passages, begun at the control `from`. */
export interface Tour {
  spans: Span[];
  index: number;
  from: Element | null;
}

/** Leads the reviewer between arguments, warnings and sources. */
export interface Guide {
  /** By part, the most telling first. */
  highlights: Map<number, Highlights>;
  tour?: Tour;
  /** Shows the first of these passages, or the next one if they are being shown already. */
  showPassages: (spans: Span[], from?: Element) => void;
  argument?: { path: string };
  showArgument: (path: string) => void;
}

export const GuideContext = createContext<Guide | null>(null);

export function useGuide(): Guide {
  const guide = use(GuideContext);
  if (!guide) throw new Error("useGuide needs a GuideContext.");
  return guide;
}

function groupHighlights(evidence: Span[] = [], trace: Call["trace"] = []): Map<number, Highlights> {
  const byPart = new Map<number, Highlights>();
  const seen = new Set<string>();
  function add(kind: keyof Highlights, span: Span): void {
    const key = `${kind} ${span.part_ref} ${span.start} ${span.end}`;
    if (seen.has(key)) return;
    seen.add(key);
    const highlights = byPart.get(span.part_ref) ?? { matches: [], evidence: [] };
    highlights[kind].push(span);
    byPart.set(span.part_ref, highlights);
  }
  for (const span of evidence) add("evidence", span);
  // A long value that stands in few places picks out a record. A word that stands in every record does not.
  const weighed = trace
    .flatMap((row) => [row, ...(row.values ?? [])])
    .flatMap(({ matches }) =>
      matches.map((span) => ({ span, weight: (span.end - span.start) / matches.length })),
    );
  for (const { span } of weighed.sort((first, second) => second.weight - first.weight)) add("matches", span);
  return byPart;
}

export function useNewGuide({ evidence, trace }: Call): Guide {
  const highlights = useMemo(() => groupHighlights(evidence, trace), [evidence, trace]);
  const [tour, setTour] = useState<Tour>();
  const [argument, setArgument] = useState<Guide["argument"]>();
  return useMemo(
    () => ({
      highlights,
      tour,
      argument,
      showArgument: (path) => setArgument({ path }),
      showPassages(spans, from) {
        if (spans.length === 0) return;
        const isRepeat = tour?.spans === spans;
        setTour({
          spans,
          index: isRepeat ? (tour.index + 1) % spans.length : 0,
          from: from ?? (isRepeat ? tour.from : null),
        });
      },
    }),
    [highlights, tour, argument],
  );
}

export function currentPassage(tour: Tour | undefined, partRef: number): Span | undefined {
  const span = tour?.spans[tour.index];
  return span?.part_ref === partRef ? span : undefined;
}
