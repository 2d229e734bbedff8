import { ChevronLeft, ChevronRight } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Button } from "@/components/ui/button";
import type { Range } from "./split-highlights";

export interface Paging extends Range {
  total: number;
  size: number;
  moveTo: (start: number) => void;
}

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

export function Pager({ paging, unit }: { paging: Paging; unit: string }): ReactNode {
  const { start, end, total, size, moveTo } = paging;
  if (total <= size) return null;
  const last = Math.ceil(total / size) - 1;
  const [from, to, all] = [start + 1, end, total].map((count) => count.toLocaleString("en"));
  return (
    <div className="flex flex-wrap items-center gap-x-2 bg-accent-soft py-0.5 pr-1 pl-4 font-sans text-xs font-medium text-accent">
      <span className="mr-auto tabular-nums">{`${from}–${to} of ${all} ${unit}`}</span>
      <span className="flex items-center">
        <Button
          variant="ghost"
          size="icon"
          repeats
          aria-label={`Earlier ${unit}`}
          disabled={start === 0}
          onClick={() => moveTo(Math.max(0, start - size))}
        >
          <ChevronLeft />
        </Button>
        <input
          type="range"
          aria-label={`Position in the ${unit}`}
          className="h-6 w-24 accent-accent-solid"
          max={last}
          value={end === total ? last : Math.round(start / size)}
          onChange={(event) => moveTo(event.target.valueAsNumber * size)}
        />
        <Button
          variant="ghost"
          size="icon"
          repeats
          aria-label={`Later ${unit}`}
          disabled={end === total}
          onClick={() => moveTo(end)}
        >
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
  children: (shown: Item[]) => ReactNode;
}

/** The pager comes first, so that nobody takes one page for the whole. */
export function Paged<Item>({ items, size, unit, target, children }: PagedProps<Item>): ReactNode {
  const paging = usePaging(items.length, size, target);
  return (
    <>
      <Pager paging={paging} unit={unit} />
      {children(items.slice(paging.start, paging.end))}
    </>
  );
}
