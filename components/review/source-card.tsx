import { ChevronRight } from "lucide-react";
import { type ReactNode, useState } from "react";
import { QuotedValue } from "@/components/calls/call-title";
import { Badge } from "@/components/ui/badge";
import { Card } from "@/components/ui/card";
import { OutsideText } from "@/components/ui/outside-text";
import { shortValue } from "@/lib/core/policy/headline";
import { counted } from "@/lib/core/schema/counted";
import { partMarks, partName, type Source, toneOf, toolOf } from "./describe-part";
import { currentPassage, type Tour, useGuide } from "./guide";
import { PartFacts } from "./part-facts";
import { PartText } from "./part-text";

export function SourceCard(props: { part: Source; turn: number; startsOpen: boolean }): ReactNode {
  const { part, turn, startsOpen } = props;
  const { highlights, tour } = useGuide();
  const [open, setOpen] = useState(startsOpen);
  const [served, setServed] = useState<Tour>();
  if (tour !== served && currentPassage(tour, part.ref)) {
    setServed(tour);
    setOpen(true);
  }
  const matches = highlights.get(part.ref)?.matches.length ?? 0;
  return (
    <Card>
      <details
        open={open}
        onToggle={(event) => setOpen(event.currentTarget.open)}
        className="group scroll-mt-20 scroll-mb-32"
      >
        <summary className="flex list-none items-start gap-2 px-4 py-2.5 -outline-offset-2 group-open:border-b">
          <span className="flex min-w-0 flex-1 flex-col gap-0.5 wrap-anywhere">
            <span className="flex flex-wrap items-center gap-x-2 gap-y-0.5 font-medium">
              <bdi>
                <OutsideText>{partName(part)}</OutsideText>
              </bdi>
              {Object.entries(part.call?.args ?? {}).map(([name, value]) => (
                <span key={name} title={name} className="min-w-0 font-normal text-muted">
                  <QuotedValue>{shortValue(value).text}</QuotedValue>
                </span>
              ))}
              {partMarks(part, turn).map((mark) => (
                <Badge key={mark} tone="accent">
                  {mark}
                </Badge>
              ))}
            </span>
            <PartFacts part={part} named={toolOf(part)} />
          </span>
          {matches > 0 && <Badge tone={toneOf(part)}>{counted(matches, "match", "matches")}</Badge>}
          <ChevronRight className="mt-0.5 text-muted group-open:rotate-90" />
        </summary>
        {open && <PartText part={part} />}
      </details>
    </Card>
  );
}
