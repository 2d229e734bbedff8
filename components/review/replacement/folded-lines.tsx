import { type ReactNode, type RefObject, useMemo, useRef, useState } from "react";
import { counted } from "@/lib/core/schema/counted";
import { useFolded } from "../use-reading";
import { compare, folded } from "./compare";

const CONTEXT_ROWS = 3;

interface FoldedLines {
  items: ReturnType<typeof folded>;
  /** Goes on the element that holds the diff, so that the decision bar can lead to what is folded. */
  frame: RefObject<HTMLDivElement | null>;
  unfold: () => void;
}

/** The rows of a diff. If there are more than `unfoldedRows`, those far from a change start folded. */
export function useFoldedLines(before: string, after: string, unfoldedRows: number): FoldedLines {
  const rows = useMemo(() => compare(before, after), [before, after]);
  const [isWhole, setWhole] = useState(rows.length <= unfoldedRows);
  const items = useMemo(() => (isWhole ? rows : folded(rows, CONTEXT_ROWS)), [rows, isWhole]);
  const hidden = items.reduce((sum, item) => sum + ("hidden" in item ? item.hidden : 0), 0);
  const frame = useRef<HTMLDivElement>(null);
  const unfold = (): void => setWhole(true);
  useFolded(frame, hidden > 0 && { label: counted(hidden, "unchanged line"), isMinor: true, show: unfold });
  return { items, frame, unfold };
}

export function ShowUnchanged({ hidden, unfold }: { hidden: number; unfold: () => void }): ReactNode {
  return (
    <button
      type="button"
      className="block min-h-6 w-full bg-sunken pl-6 text-left font-sans text-xs text-accent -outline-offset-2 hover:underline"
      onClick={unfold}
    >
      Show {counted(hidden, "unchanged line")}
    </button>
  );
}
