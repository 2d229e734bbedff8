import { clsx } from "clsx";
import { type ReactNode, useEffect, useRef } from "react";
import { OutsideText } from "@/components/ui/outside-text";
import type { Call } from "@/lib/schema/call";
import type { Part } from "@/lib/schema/part";
import type { Span } from "@/lib/schema/trace";
import { type Range, splitHighlights } from "./split-highlights";

export interface Highlights {
  /** Where the arguments' values stand. */
  matches: Span[];
  /** The passages that tell most. */
  evidence: Span[];
}

export function highlightsIn(part: Part, call: Call): Highlights {
  const inPart = (span: Span): boolean => span.part_ref === part.ref;
  return {
    matches: call.trace?.flatMap((row) => row.matches.filter(inPart)) ?? [],
    evidence: call.evidence?.filter(inPart) ?? [],
  };
}

/** A part's whole content, scrolled to its first highlight. */
export function PartText({ part, matches, evidence }: { part: Part } & Highlights): ReactNode {
  const frame = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const box = frame.current;
    const first = box?.querySelector<HTMLElement>("[data-evidence]") ?? box?.querySelector("mark");
    if (box && first) box.scrollTop = first.offsetTop - box.clientHeight / 3;
  }, []);

  function marked(range: Range): ReactNode {
    return splitHighlights(range, matches).map(({ start, end, covered }) => {
      const text = <OutsideText key={start}>{part.content.slice(start, end)}</OutsideText>;
      if (!covered) return text;
      return (
        <mark
          key={start}
          className={clsx(
            "rounded-sm box-decoration-clone py-px",
            part.trusted ? "bg-success-soft text-success" : "bg-mark font-medium text-ink",
          )}
        >
          {text}
        </mark>
      );
    });
  }

  return (
    <div
      ref={frame}
      // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
      tabIndex={0}
      className="relative max-h-[60dvh] overflow-y-auto px-4 py-3 leading-6 whitespace-pre-wrap wrap-anywhere -outline-offset-2"
    >
      {splitHighlights({ start: 0, end: part.content.length }, evidence).map((stretch) => (
        <span
          key={stretch.start}
          data-evidence={stretch.covered || undefined}
          className={clsx(stretch.covered && "bg-warning-soft box-decoration-clone py-1")}
        >
          {marked(stretch)}
        </span>
      ))}
    </div>
  );
}
