import type { ReactNode } from "react";
import { Button } from "@/components/ui/button";
import { Card, Section } from "@/components/ui/card";
import type { Part } from "@/lib/core/schema/part";
import type { Span } from "@/lib/core/schema/trace";
import { useGuide } from "./guide";
import { MarkedText } from "./marked-text";
import { matchLayer } from "./part-text";

const EXCERPT_LENGTH = 320;

/** In one column the sources are a long way down, so their most telling passage is quoted near the top. */
export function EvidenceExcerpt({ evidence, parts }: { evidence: Span[]; parts: Part[] }): ReactNode {
  const { highlights, showPassages } = useGuide();
  const [span] = evidence;
  const part = parts.find(({ ref }) => ref === span?.part_ref);
  if (!span || !part) return null;
  const matches = highlights.get(part.ref)?.matches ?? [];
  const firstMatch = matches.find(({ start }) => start >= span.start && start < span.end) ?? span;
  const start = Math.max(
    span.start,
    Math.min(firstMatch.start - EXCERPT_LENGTH / 2, span.end - EXCERPT_LENGTH),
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
            <MarkedText text={part.content} shown={{ start, end }} layers={[matchLayer(matches, false)]} />
            {end < span.end && " …"}
          </blockquote>
        </Card>
      </Section>
    </div>
  );
}
