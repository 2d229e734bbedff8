import { clsx } from "clsx";
import { EyeOff } from "lucide-react";
import { type ReactNode, useEffect, useMemo, useRef } from "react";
import { Button } from "@/components/ui/button";
import { findHiddenText } from "@/lib/core/provenance/hidden-text";
import { counted } from "@/lib/core/schema/counted";
import type { Part } from "@/lib/core/schema/part";
import type { Span } from "@/lib/core/schema/trace";
import { currentPassage, type Tour, useGuide } from "./guide";
import { type Layer, MarkedText, TEXT_WINDOW } from "./marked-text";
import { Pager, usePaging } from "./pager";

export function matchLayer(matches: Span[], trusted: boolean): Layer {
  const tone = trusted ? "bg-success-soft text-success" : "bg-mark font-medium text-ink";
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

/** A part's content, opened on its first evidence and then on whichever passage the reviewer chose. */
export function PartText({ part }: { part: Part }): ReactNode {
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
  // A request is read from its start, wherever the matches are.
  const opening = part.turn ? undefined : (evidence[0] ?? matches[0] ?? hidden[0]);
  const anchor = chosen ?? opening;
  const paging = usePaging(part.content.length, TEXT_WINDOW, anchor && { at: anchor.start, request });

  const frame = useRef<HTMLDivElement>(null);
  // biome-ignore lint/correctness/useExhaustiveDependencies: another window of text needs another position
  useEffect(() => {
    const box = frame.current;
    if (!box) return;
    const place = box.querySelector<HTMLElement>("[data-anchor]");
    box.scrollTop = place ? place.offsetTop - box.clientHeight / 4 : 0;
    if (request) box.parentElement?.parentElement?.scrollIntoView({ block: "nearest" });
  }, [request, paging.start]);

  const layers: Layer[] = [
    {
      ranges: evidence,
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
    matchLayer(matches, part.trusted),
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
      <Pager paging={paging} unit="characters" />
      <div
        ref={frame}
        // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
        tabIndex={0}
        className={clsx(
          "relative overflow-y-auto px-4 py-3 leading-6 whitespace-pre-wrap wrap-anywhere -outline-offset-2",
          // A long request must leave room for the evidence.
          part.turn ? "max-h-33 lg:max-h-57" : "max-h-[45dvh] lg:max-h-[50dvh]",
        )}
      >
        <MarkedText text={part.content} shown={paging} layers={layers} />
      </div>
      {request && <TourBar tour={request} />}
    </div>
  );
}
