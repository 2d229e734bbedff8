import { ArrowUp } from "lucide-react";
import { type ReactNode, useEffect, useEffectEvent, useLayoutEffect, useRef, useState } from "react";
import { api, hasStatus } from "@/components/data/api";
import { type Following, useSteadyRows } from "@/components/data/use-steady-rows";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { isOpen } from "@/lib/core/calls/life-cycle";
import type { Call, ListedCall } from "@/lib/core/schema/call";
import { counted } from "@/lib/core/schema/counted";
import type { QueueState } from "@/lib/core/schema/queue";
import { BulkDeny } from "./bulk-deny";
import { CallRow, SelectBox } from "./call-row";
import { type Position, savePosition } from "./position";
import { titleTextOf } from "./row-text";
import { useShortcuts } from "./use-shortcuts";

const CALLS: Following<ListedCall> = {
  name: "departed call",
  canChange: ({ status, queue }) => isOpen(status) && queue !== undefined,
  async lookUp(row) {
    try {
      const path = `/calls/${row.id}`;
      const [call, queue] = await Promise.all([api<Call>(path), api<QueueState>(`${path}/queue`)]);
      return { ...row, ...call, queue };
    } catch (error) {
      // It is for other people now.
      if (hasStatus(error, 404)) return { ...row, queue: undefined };
      throw error;
    }
  },
};

/** For each row, the nearest other one with the same title. */
function lookAlikes(rows: ListedCall[]): Map<ListedCall, ListedCall | undefined> {
  const groups = [...Map.groupBy(rows, titleTextOf).values()];
  return new Map(
    groups.flatMap((same) => same.map((row, at) => [row, same[at - 1] ?? same[at + 1]] as const)),
  );
}

interface CallListProps {
  label: string;
  live: ListedCall[];
  hasMore: boolean;
  /** How many calls match, shown or not, if that is known. */
  total?: number;
  /** Whether a row still belongs in the list. Left out where all of them stay. */
  belongs?: (call: ListedCall) => boolean;
  canDeny: boolean;
  empty: ReactNode;
  /** The name under which its position is kept, and the position to go back to. */
  name: string;
  returnTo: Position | undefined;
}

export function CallList(props: CallListProps): ReactNode {
  const { label, live, hasMore, total, belongs, canDeny, empty, name, returnTo } = props;
  const { rows, arrivals, catchUp } = useSteadyRows({ live, hasMore, first: returnTo?.rows }, CALLS);
  const [ticked, setTicked] = useState<ReadonlySet<string>>(returnTo?.ticked ?? new Set());
  // The row that last had the focus, by id, so that the keys go on from there after a dialog or a search.
  const cursor = useRef(returnTo?.cursor);
  const current = belongs ? rows.filter(belongs) : rows;
  const selected = rows.filter(({ id, status }) => ticked.has(id) && status === "pending");
  const alike = lookAlikes(rows);

  const save = useEffectEvent(() =>
    savePosition(name, { rows, loaded: live.length, ticked, cursor: cursor.current, scrollTop: scrollY }),
  );
  // Before the rows are taken away, which would scroll the page.
  useLayoutEffect(() => () => save(), []);
  useEffect(() => {
    if (!returnTo) return;
    document.getElementById(returnTo.cursor ?? "")?.focus({ preventScroll: true });
    scrollTo({ top: returnTo.scrollTop });
  }, [returnTo]);

  /** Ticks that someone else's decision has overtaken still mean those calls, and never the one at the cursor. */
  function meant(): ListedCall[] {
    if (selected.length > 0) return selected;
    const overtaken = rows.filter(({ id }) => ticked.has(id));
    return overtaken.length > 0 ? overtaken : rows.filter(({ id }) => id === cursor.current);
  }

  function toggle(id: string): void {
    const next = new Set(ticked);
    if (!next.delete(id)) next.add(id);
    setTicked(next);
  }

  function move(step: number): void {
    const row = rows[rows.findIndex(({ id }) => id === cursor.current) + step];
    document.getElementById(row?.id ?? cursor.current ?? "")?.focus();
  }

  function showArrivals(): void {
    catchUp();
    scrollTo({ top: 0 });
  }

  useShortcuts({
    j: () => move(1),
    k: () => move(-1),
    n: showArrivals,
    x: () => canDeny && cursor.current && toggle(cursor.current),
    Escape: () => setTicked(new Set()),
  });

  if (rows.length === 0) return <Card>{empty}</Card>;
  const shown = belongs ? `${current.length} waiting` : counted(rows.length, "call");
  const ofTotal =
    total === undefined ? `${shown} shown` : `${current.length} of ${total.toLocaleString("en")} shown`;
  const isAllTicked = current.length > 0 && current.every(({ id }) => ticked.has(id));
  return (
    <Card>
      <div className="sticky top-13 z-10 -mb-px flex h-12 items-center gap-2 border-b bg-surface pr-2">
        {canDeny && (
          <SelectBox
            label="Select all shown"
            disabled={current.length === 0}
            checked={isAllTicked}
            ref={(box) => {
              if (box) box.indeterminate = selected.length > 0 && !isAllTicked;
            }}
            onChange={({ target }) => setTicked(new Set(target.checked ? current.map(({ id }) => id) : []))}
          />
        )}
        <p className={`flex-1 truncate text-muted ${canDeny ? "-ml-2" : "ml-4"}`}>
          {selected.length > 0 ? `${selected.length} selected` : hasMore ? ofTotal : shown}
        </p>
        <div aria-live="polite" className="flex">
          {arrivals > 0 && (
            <Button variant="primary" size="small" aria-keyshortcuts="n" onClick={showArrivals}>
              <ArrowUp />
              {counted(arrivals, "new call")}
            </Button>
          )}
        </div>
        {arrivals === 0 && current.length < rows.length && (
          <Button variant="ghost" size="small" onClick={catchUp}>
            Clear done
          </Button>
        )}
        {canDeny && (
          <BulkDeny hasSelection={selected.length > 0} meant={meant} onDone={() => setTicked(new Set())} />
        )}
      </div>
      <ul aria-label={label}>
        {rows.map((call) => (
          <CallRow
            key={call.id}
            call={call}
            alike={alike.get(call)}
            greyed={belongs?.(call) === false}
            selected={ticked.has(call.id) && call.status === "pending"}
            onToggle={canDeny ? () => toggle(call.id) : undefined}
            onFocus={() => {
              cursor.current = call.id;
            }}
          />
        ))}
      </ul>
    </Card>
  );
}
