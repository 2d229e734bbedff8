import { clsx } from "clsx";
import { EyeOff } from "lucide-react";
import { type ReactNode, useEffect, useMemo, useRef, useState } from "react";
import { Button } from "@/components/ui/button";
import { OutsideText } from "@/components/ui/outside-text";
import { TONE_CLASSES } from "@/components/ui/tone";
import { findHiddenText } from "@/lib/core/provenance/hidden-text";
import { counted } from "@/lib/core/schema/counted";
import type { Part } from "@/lib/core/schema/part";
import { toneOf, toolOf } from "./describe-part";
import { currentPassage, type Tour, useGuide } from "./guide";
import { type Layer, MarkedText, TEXT_WINDOW } from "./marked-text";
import { usePaging } from "./pager";
import { passagesIn, recordsOf } from "./records/passages";
import { RecordView } from "./records/record-view";
import { ScrollBox } from "./scroll-box";
import type { Range } from "./split-highlights";

export function matchLayer(matches: Range[], part: Part): Layer {
  const tone = part.trusted
    ? `${TONE_CLASSES[toneOf(part)]} font-medium ring-1 ring-current/50`
    : "bg-mark font-medium text-ink";
  return {
    ranges: matches,
    wrap: (marked) => <mark className={clsx("rounded-sm box-decoration-clone py-px", tone)}>{marked}</mark>,
  };
}

function TourBar({ tour }: { tour: Tour }): ReactNode {
  const { showPassages } = useGuide();
  const { spans, index, from } = tour;
  return (
    <div className="flex min-h-9 items-center border-t pr-1 pl-4 text-xs">
      <p aria-live="polite" className="mr-auto text-muted">
        Passage {index + 1} of {spans.length}
      </p>
      {spans.length > 1 && (
        <Button variant="ghost" size="small" onClick={() => showPassages(spans)}>
          Next passage
        </Button>
      )}
      {from instanceof HTMLElement && (
        <Button
          variant="ghost"
          size="small"
          onClick={() => {
            from.scrollIntoView({ block: "center" });
            from.focus();
          }}
        >
          Back
        </Button>
      )}
    </div>
  );
}

/** To the top of the passage's record, if the passage is then still well in view. */
function scrollToAnchor(box: HTMLElement): void {
  const place = box.querySelector("[data-anchor]");
  box.scrollTop = 0;
  if (!place) return;
  const topOf = (element: Element): number =>
    element.getBoundingClientRect().top - box.getBoundingClientRect().top;
  const record = place.closest("[data-record]");
  const start = record && topOf(record) > box.clientHeight / 4 ? topOf(record) - 8 : 0;
  box.scrollTop = topOf(place) - start < box.clientHeight / 2 ? start : topOf(place) - box.clientHeight / 4;
}

/** A part's content, opened on its first evidence and then on whichever passage the reviewer chose. */
export function PartText({ part, className }: { part: Part; className?: string }): ReactNode {
  const records = recordsOf(part);
  const [isRaw, setRaw] = useState(false);
  const root = isRaw ? undefined : records?.root;
  const { highlights, tour, showPassages } = useGuide();
  const { matches = [], evidence = [] } = highlights.get(part.ref) ?? {};
  const hidden = useMemo(
    () =>
      findHiddenText(part.content).map(({ start, end }) => ({
        part_id: part.id,
        part_ref: part.ref,
        start,
        end,
      })),
    [part],
  );
  const chosen = currentPassage(tour, part.ref);
  const request = chosen && tour;
  const passages = useMemo(
    () => (root ? evidence.flatMap((span) => passagesIn(root, span, matches)) : evidence),
    [evidence, matches, root],
  );
  // A request is read from its start, wherever the matches are.
  const opening = part.turn ? undefined : (passages[0] ?? matches[0] ?? hidden[0]);
  const anchor = chosen ?? opening;
  const paging = usePaging(part.content.length, TEXT_WINDOW, anchor && { at: anchor.start, request });

  const frame = useRef<HTMLDivElement>(null);
  // biome-ignore lint/correctness/useExhaustiveDependencies: another window of text needs another position
  useEffect(() => {
    const box = frame.current;
    if (!box) return;
    scrollToAnchor(box);
    if (request) box.parentElement?.parentElement?.scrollIntoView({ block: "nearest" });
  }, [request, paging.start, root]);

  const layers: Layer[] = [
    {
      ranges: passages,
      wrap: (marked) => <span className="bg-warning-soft box-decoration-clone py-1">{marked}</span>,
    },
    {
      ranges: hidden,
      wrap: (marked) => (
        <span data-hidden className="underline decoration-danger decoration-dashed underline-offset-4">
          {marked}
        </span>
      ),
    },
    {
      ranges: anchor ? [anchor] : [],
      wrap: (marked) => (
        <span
          data-anchor={chosen ? "chosen" : "opening"}
          className={clsx(chosen && "rounded-sm outline-2 outline-offset-1 outline-accent")}
        >
          {marked}
        </span>
      ),
    },
    matchLayer(matches, part),
  ];
  return (
    <div>
      {hidden.length > 0 && (
        <button
          type="button"
          className="flex w-full items-center gap-2 bg-danger-soft px-4 py-1.5 text-left text-xs font-medium text-danger -outline-offset-2"
          onClick={() => showPassages(hidden)}
        >
          <EyeOff />
          {counted(hidden.length, "passage")} that a reader would not see, underlined here
        </button>
      )}
      <ScrollBox
        ref={frame}
        paging={paging}
        name={part.turn ? "the request" : "the sources"}
        isMinor={!part.turn}
        // A long request must leave room for the evidence.
        height={part.turn ? "max-h-33 lg:max-h-57" : "max-h-[45dvh] lg:max-h-[50dvh]"}
        className={clsx("py-3 leading-6", className)}
      >
        {root ? (
          <RecordView root={root} raw={part.content} shown={paging} layers={layers} />
        ) : (
          <MarkedText text={part.content} shown={paging} layers={layers} />
        )}
      </ScrollBox>
      {records && (
        <div className="flex items-center gap-3 border-t pr-1 pl-4 text-xs text-muted">
          <p className="mr-auto truncate">
            {records.format}
            {toolOf(part) && <OutsideText>{` · ${part.id}`}</OutsideText>}
          </p>
          <Button variant="ghost" size="small" onClick={() => setRaw(!isRaw)}>
            {isRaw ? "Show as records" : "Show raw text"}
          </Button>
        </div>
      )}
      {request && <TourBar tour={request} />}
    </div>
  );
}
