import { Fragment, type ReactNode, useMemo } from "react";
import { OutsideText } from "@/components/ui/outside-text";
import { spacingSigns, withoutOuterSpacing } from "@/components/ui/split-invisible";
import { Pager, PageStart, usePaging } from "./pager";
import { overlaps, type Range, splitHighlights } from "./split-highlights";
import { textDescriber, useReading } from "./use-reading";

/** Characters of one text that are on the page at a time. */
export const TEXT_WINDOW = 12_000;
const SHORT_TEXT = 600;

/** One kind of marking. Later layers lie inside earlier ones. */
export interface Layer {
  ranges: Range[];
  wrap: (marked: ReactNode, text: string) => ReactNode;
}

function render(text: string, whole: Range, layers: Layer[]): ReactNode {
  const [layer, ...inner] = layers.flatMap(({ ranges, wrap }) => {
    const within = ranges.filter((range) => overlaps(range, whole));
    return within.length > 0 ? [{ ranges: within, wrap }] : [];
  });
  if (!layer) return <OutsideText>{text.slice(whole.start, whole.end)}</OutsideText>;
  return splitHighlights(whole, layer.ranges).map((stretch) => {
    const marked = render(text, stretch, inner);
    return (
      <Fragment key={stretch.start}>
        {stretch.covered ? layer.wrap(marked, text.slice(stretch.start, stretch.end)) : marked}
      </Fragment>
    );
  });
}

export function MarkedText(props: { text: string; shown: Range; layers: Layer[] }): ReactNode {
  const { text, shown, layers } = props;
  // A window's edge must not cut a character in two.
  const snap = (at: number): number => ((text.codePointAt(at - 1) ?? 0) > 0xffff ? at + 1 : at);
  return render(text, { start: snap(shown.start), end: snap(shown.end) }, layers);
}

export function outerSpacing(text: string): Layer {
  const { start, end } = withoutOuterSpacing(text);
  return {
    ranges: [
      { start: 0, end: start },
      { start: end, end: text.length },
    ],
    wrap: (_, spacing) => <span className="text-muted">{spacingSigns(spacing)}</span>,
  };
}

/**
 * A value of any length. White space at either end gets a sign, as it could otherwise not be seen.
 * With a `name`, the reviewer is told how much of it they have not been shown.
 */
export function ExactValue({
  text,
  name,
  layers = [],
}: {
  text: string;
  name?: string;
  layers?: Layer[];
}): ReactNode {
  const paging = usePaging(text.length, TEXT_WINDOW);
  const reading = useMemo(
    () => (name ? { describe: textDescriber(text, name), isShort: text.length <= SHORT_TEXT } : undefined),
    [text, name],
  );
  const content = useReading(paging, reading);
  return (
    <>
      <PageStart paging={paging} />
      <div ref={content} className="whitespace-break-spaces wrap-anywhere">
        <MarkedText text={text} shown={paging} layers={[...layers, outerSpacing(text)]} />
      </div>
      <Pager paging={paging} unit="characters" content={content} />
    </>
  );
}
