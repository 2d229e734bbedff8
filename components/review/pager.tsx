import { clsx } from "clsx";
import { ChevronLeft, ChevronRight } from "lucide-react";
import { type ReactNode, type RefObject, useState } from "react";
import { Button } from "@/components/ui/button";
import { describeItems, type Paging, scrollWithin, useReading } from "./use-reading";

const STRIP = "bg-accent-soft pl-4 font-sans text-xs font-medium text-accent";

/** A place that a window must come to show. Each new `request` moves it there again. */
export interface Target {
  at: number;
  request: unknown;
}

/** A window of `size` over `total` things, which keeps the page's cost apart from the size of a call. */
export function usePaging(total: number, size: number, target?: Target): Paging {
  const around = (at: number): number => Math.max(0, Math.min(total - size, at - Math.floor(size / 4)));
  const [start, moveTo] = useState(target ? around(target.at) : 0);
  const [served, setServed] = useState(target?.request);
  if (target && target.request !== served) {
    setServed(target.request);
    moveTo(around(target.at));
  }
  return { start, end: Math.min(total, start + size), total, size, moveTo };
}

/** Above a page that is not the first, so that nobody takes it for the beginning. */
export function PageStart({ paging }: { paging: Paging }): ReactNode {
  return paging.start > 0 && <p className={clsx(STRIP, "py-1")}>Continued from earlier</p>;
}

interface PagerProps {
  paging: Paging;
  unit: string;
  /** What holds the page, which is read from its top after a turn. */
  content: RefObject<HTMLElement | null>;
}

/** It stands where the page ends, which is where a reader would otherwise think that all has been read. */
export function Pager({ paging, unit, content }: PagerProps): ReactNode {
  const { start, end, total, size, moveTo } = paging;
  if (total <= size) return null;
  const last = Math.ceil(total / size) - 1;
  const [from, to, all] = [start + 1, end, total].map((count) => count.toLocaleString("en"));
  function turnTo(next: number): void {
    moveTo(next);
    requestAnimationFrame(() => {
      if (content.current && content.current.getBoundingClientRect().top < 0)
        scrollWithin(content.current, 0);
    });
  }
  return (
    <div className={clsx(STRIP, "flex flex-wrap items-center gap-x-2 py-0.5 pr-1")}>
      <span className="py-1 tabular-nums">{`${from}–${to} of ${all} ${unit}`}</span>
      <span className="ml-auto flex items-center">
        <Button
          repeats
          variant="ghost"
          size="small"
          aria-label={`Earlier ${unit}`}
          disabled={start === 0}
          onClick={() => turnTo(Math.max(0, start - size))}
        >
          <ChevronLeft />
          Earlier
        </Button>
        <input
          type="range"
          aria-label={`Position in the ${unit}`}
          className="h-6 w-20 accent-accent-solid"
          max={last}
          value={end === total ? last : Math.round(start / size)}
          onChange={(event) => moveTo(event.target.valueAsNumber * size)}
        />
        <Button
          repeats
          variant="ghost"
          size="small"
          aria-label={`Later ${unit}`}
          disabled={end === total}
          onClick={() => turnTo(end)}
        >
          Later
          <ChevronRight />
        </Button>
      </span>
    </div>
  );
}

interface PagedProps<Item> {
  items: Item[];
  size: number;
  unit: string;
  target?: Target;
  /** `call` is reported as unseen also when it has one page, and `minor` is background reading. */
  weight?: "call" | "minor";
  className?: string;
  children: (shown: Item[]) => ReactNode;
}

export function Paged<Item>({
  items,
  size,
  unit,
  target,
  weight,
  className,
  children,
}: PagedProps<Item>): ReactNode {
  const paging = usePaging(items.length, size, target);
  const content = useReading(
    paging,
    weight === "call" || items.length > size
      ? { describe: (gaps) => describeItems(gaps, paging, unit), isMinor: weight === "minor" }
      : undefined,
  );
  return (
    <>
      <PageStart paging={paging} />
      <div ref={content} className={clsx("empty:hidden", className)}>
        {children(items.slice(paging.start, paging.end))}
      </div>
      <Pager paging={paging} unit={unit} content={content} />
    </>
  );
}
