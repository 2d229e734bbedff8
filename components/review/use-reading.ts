import { type RefObject, useRef } from "react";
import type { Range } from "./split-highlights";
import { decisionBarTop, type Unseen, useUnseen } from "./unseen";

/** In pixels: so much at either end of an element is leading or padding, which holds no text. */
const SLACK = 4;
/** In pixels, above the place that the reviewer is taken to. */
const LEAD_IN = 48;
const WHOLE: Range = { start: 0, end: 1 };

/** A window over `total` things. */
export interface Paging extends Range {
  total: number;
  size: number;
  moveTo: (start: number) => void;
}

export interface Reading {
  /** Names these stretches of the things, whose ends are estimated where they lie inside the current page. */
  describe: (gaps: Range[]) => string;
  isMinor?: boolean;
  isShort?: boolean;
}

function without(gaps: Range[], seen: Range): Range[] {
  if (seen.start >= seen.end) return gaps;
  return gaps
    .flatMap(({ start, end }) => [
      { start, end: Math.min(end, seen.start) },
      { start: Math.max(start, seen.end), end },
    ])
    .filter(({ start, end }) => start < end);
}

/** The band of the window between the console's header and the decision bar. */
function uncovered(): Range {
  return {
    start: document.querySelector("header")?.getBoundingClientRect().bottom ?? 0,
    end: decisionBarTop(),
  };
}

/** As shares of the element's height. */
function inView(element: HTMLElement): Range {
  const { top, height } = element.getBoundingClientRect();
  const box = element.closest("[data-scrolls]")?.getBoundingClientRect();
  const { start, end } = uncovered();
  const [from, to] = [Math.max(start, box?.top ?? start), Math.min(end, box?.bottom ?? end)];
  if (height === 0) return WHOLE;
  if (from >= to) return { start: 0, end: 0 };
  return {
    start: from - SLACK <= top ? 0 : (from - top) / height,
    end: to + SLACK >= top + height ? 1 : (to - top) / height,
  };
}

/** Brings the place at this share of the element's height to the top of the screen. */
export function scrollWithin(element: HTMLElement, share: number): void {
  const place = (): number => {
    const { top, height } = element.getBoundingClientRect();
    return top + share * height - LEAD_IN;
  };
  const box = element.closest("[data-scrolls]");
  box?.scrollBy(0, place() - box.getBoundingClientRect().top);
  scrollBy(0, place() - uncovered().start);
}

/** Keeps track of how much of some paged content has been on the screen. The ref is for the element that holds a page. */
export function useReading(paging: Paging, reading: Reading | undefined): RefObject<HTMLDivElement | null> {
  const { start, end, total, moveTo } = paging;
  const content = useRef<HTMLDivElement>(null);
  const read = useRef({ total: -1, start: -1, gaps: [] as Range[], pageGaps: [WHOLE] });
  useUnseen(content, reading !== undefined, (element, holdsUnseen, keep) => {
    const state = { ...read.current };
    keep(() => {
      read.current = state;
    });
    if (state.total !== total) Object.assign(state, { total, start: -1, gaps: [{ start: 0, end: total }] });
    if (state.start !== start) Object.assign(state, { start, pageGaps: [WHOLE] });
    state.pageGaps = without(state.pageGaps, inView(element));
    const scaled = (share: Range): Range => ({
      start: start + share.start * (end - start),
      end: start + share.end * (end - start),
    });
    const gaps = state.pageGaps.reduce(without, [WHOLE]).map(scaled).reduce(without, state.gaps);
    // A page that is left with something unseen inside is still to be read.
    if (state.pageGaps.length === 0 && !holdsUnseen) state.gaps = gaps;
    const here = gaps.find((gap) => gap.start < end && gap.end > start);
    const next = here ?? gaps[0];
    if (!reading || !next) return undefined;
    return {
      label: reading.describe(gaps),
      isMinor: reading.isMinor,
      isShort: reading.isShort,
      show() {
        if (!here) moveTo(Math.floor(next.start));
        const share = here ? Math.max(0, here.start - start) / (end - start) : 0;
        requestAnimationFrame(() => scrollWithin(element, share));
      },
    };
  });
  return content;
}

/** Reports something that is folded away at this element, and leads there once it is unfolded. */
export function useFolded(element: RefObject<HTMLElement | null>, folded: Unseen | false): void {
  useUnseen(element, folded !== false, (place) => {
    if (!folded) return undefined;
    const show = (): void => {
      scrollWithin(place, 0);
      folded.show();
    };
    return { ...folded, show };
  });
}

function figure(count: number): string {
  return count.toLocaleString("en");
}

export function describeItems(gaps: Range[], { total, size }: Paging, unit: string): string {
  if (total <= size) return `the rest of the ${unit}`;
  const count = gaps.reduce((sum, { start, end }) => sum + end - start, 0);
  return `${Number.isInteger(count) ? "" : "about "}${figure(Math.ceil(count))} of ${figure(total)} ${unit}`;
}

/** A text of fewer lines is prose, whose lines wrap and are not worth counting. */
const FEWEST_COUNTED_LINES = 20;

/** For one text: it finds the lines once, and is asked on every frame of a scroll. */
export function textDescriber(text: string, name: string): Reading["describe"] {
  const breaks = Array.from(text.matchAll(/\n(?!$)/g), ({ index }) => index);
  const lines = breaks.length + 1;
  return (gaps) => {
    const share = gaps.reduce((sum, { start, end }) => sum + end - start, 0) / text.length;
    if (lines <= FEWEST_COUNTED_LINES) return share < 1 ? `part of ${name}` : name;
    const all = `${figure(lines)} lines of ${name}`;
    if (share >= 1) return `all ${all}`;
    // Lines of uneven length mislead each of the two estimates, so the higher one is told.
    const within = breaks.filter((at) => gaps.some(({ start, end }) => start <= at && at < end));
    const count = Math.max(within.length + 1, Math.ceil(share * lines));
    return count < lines ? `about ${figure(count)} of the ${all}` : `most of the ${all}`;
  };
}
