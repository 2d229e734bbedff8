import { ArrowUp } from "lucide-react";
import { type ReactNode, useRef, useState } from "react";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import type { ListedCall } from "@/lib/core/schema/call";
import { counted } from "@/lib/core/schema/counted";
import { BulkDeny } from "./bulk-deny";
import { CallRow, SelectBox } from "./call-row";
import { useShortcuts } from "./use-shortcuts";
import { useSteadyCalls } from "./use-steady-calls";

interface CallListProps {
  label: string;
  live: ListedCall[];
  hasMore: boolean;
  isInbox: boolean;
  canDeny: boolean;
  empty: ReactNode;
}

export function CallList({ label, live, hasMore, isInbox, canDeny, empty }: CallListProps): ReactNode {
  const { rows, arrivals, catchUp } = useSteadyCalls(live, hasMore);
  const [ticked, setTicked] = useState<ReadonlySet<string>>(new Set());
  // The row that last had the focus, by id, so that the keys go on from there after a dialog or a search.
  const cursor = useRef<string>(undefined);
  const pending = rows.filter(({ status }) => status === "pending");
  const selected = pending.filter(({ id }) => ticked.has(id));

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
  const total = isInbox ? `${pending.length} waiting` : counted(rows.length, "call");
  return (
    <Card>
      <div className="sticky top-13 z-10 -mb-px flex h-12 items-center gap-2 border-b bg-surface pr-2">
        {canDeny && (
          <SelectBox
            label="Select all shown"
            disabled={pending.length === 0}
            checked={selected.length > 0 && selected.length === pending.length}
            ref={(box) => {
              if (box) box.indeterminate = selected.length > 0 && selected.length < pending.length;
            }}
            onChange={({ target }) => setTicked(new Set(target.checked ? pending.map(({ id }) => id) : []))}
          />
        )}
        <p className={`flex-1 truncate text-muted ${canDeny ? "-ml-2" : "ml-4"}`}>
          {selected.length > 0 ? `${selected.length} selected` : `${total}${hasMore ? " shown" : ""}`}
        </p>
        <div aria-live="polite" className="flex">
          {arrivals > 0 && (
            <Button variant="primary" size="small" aria-keyshortcuts="n" onClick={showArrivals}>
              <ArrowUp />
              {counted(arrivals, "new call")}
            </Button>
          )}
        </div>
        {isInbox && arrivals === 0 && pending.length < rows.length && (
          <Button variant="ghost" size="small" onClick={catchUp}>
            Clear decided
          </Button>
        )}
        {canDeny && (
          <BulkDeny
            selected={selected}
            atCursor={() => pending.filter(({ id }) => id === cursor.current)}
            onDone={() => setTicked(new Set())}
          />
        )}
      </div>
      <ul aria-label={label}>
        {rows.map((call) => (
          <CallRow
            key={call.id}
            call={call}
            greyed={isInbox && call.status !== "pending"}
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
