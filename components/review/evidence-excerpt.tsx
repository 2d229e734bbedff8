import type { ReactNode } from "react";
import { Button } from "@/components/ui/button";
import { Card, Section } from "@/components/ui/card";
import type { Part } from "@/lib/core/schema/part";
import type { Span } from "@/lib/core/schema/trace";
import { useGuide } from "./guide";
import { MarkedText } from "./marked-text";
import { matchLayer } from "./part-text";
import { passagesIn, recordsOf } from "./records/passages";
import { placeInLeaf } from "./records/place-in-leaf";
import { overlaps, type Range } from "./split-highlights";

const EXCERPT_LENGTH = 320;

/** Prose inside a record is quoted without its escapes and folded lines. */
function quoteOf(part: Part, span: Range, matches: Range[]): { text: string; span: Range; matches: Range[] } {
  const root = recordsOf(part)?.root;
  const [passage] = root ? passagesIn(root, span, matches) : [];
  if (!passage?.isProse) return { text: part.content, span, matches };
  const place = (range: Range): Range => placeInLeaf(part.content, passage.leaf, range);
  const within = matches.filter((match) => overlaps(match, passage));
  return { text: passage.leaf.text, span: place(passage), matches: within.map(place) };
}

/** In one column the sources are a long way down, so their most telling passage is quoted near the top. */
export function EvidenceExcerpt({ evidence, parts }: { evidence: Span[]; parts: Part[] }): ReactNode {
  const { highlights, showPassages } = useGuide();
  const [first] = evidence;
  const part = parts.find(({ ref }) => ref === first?.part_ref);
  if (!first || !part) return null;
  const { text, span, matches } = quoteOf(part, first, highlights.get(part.ref)?.matches ?? []);
  const bestMatch = matches.find(({ start }) => start >= span.start && start < span.end) ?? span;
  const start = Math.max(
    span.start,
    Math.min(bestMatch.start - EXCERPT_LENGTH / 2, span.end - EXCERPT_LENGTH),
  );
  const end = Math.min(span.end, start + EXCERPT_LENGTH);
  return (
    <div className="lg:hidden">
      <Section
        title="What untrusted text said"
        aside={
          <Button
            variant="ghost"
            size="small"
            className="-my-1 -mr-2 text-xs"
            onClick={(event) => showPassages(evidence, event.currentTarget)}
          >
            Show in source
          </Button>
        }
      >
        <Card>
          <blockquote className="bg-warning-soft px-4 py-2.5 leading-6 wrap-anywhere">
            {start > span.start && "… "}
            <MarkedText text={text} shown={{ start, end }} layers={[matchLayer(matches, part)]} />
            {end < span.end && " …"}
          </blockquote>
        </Card>
      </Section>
    </div>
  );
}
