import { type ReactNode, useMemo } from "react";
import { Card, Section } from "@/components/ui/card";
import { isOpen } from "@/lib/core/calls/life-cycle";
import type { Call } from "@/lib/core/schema/call";
import { MarkedText, TEXT_WINDOW } from "./marked-text";
import { Pager, usePaging } from "./pager";
import { readRecords } from "./records/read-records";
import { RecordView } from "./records/record-view";

/** What the application loaded from its own records for this call. */
export function Facts({ facts, status, cancel_cause, edited }: Call): ReactNode {
  const raw = useMemo(() => JSON.stringify(facts ?? {}), [facts]);
  const records = useMemo(() => readRecords(raw), [raw]);
  const paging = usePaging(raw.length, TEXT_WINDOW);
  if (raw === "{}") return null;
  const isStale = cancel_cause === "stale";
  return (
    <Section
      title={isOpen(status) ? "Current state" : "State at the time"}
      aside={
        <p className="text-xs text-muted">{isStale ? "It has changed since" : "From your own records"}</p>
      }
    >
      <Card>
        <Pager paging={paging} unit="characters" />
        <div className="px-4 py-3 wrap-anywhere">
          {records ? (
            <RecordView root={records.root} raw={raw} shown={paging} layers={[]} />
          ) : (
            <MarkedText text={raw} shown={paging} layers={[]} />
          )}
        </div>
        {isOpen(status) && (
          <p className="border-t px-4 py-2 text-xs text-muted">
            {edited && "This was loaded for the arguments that the agent submitted. "}
            If any of it changes before the call runs, the call is cancelled.
          </p>
        )}
      </Card>
    </Section>
  );
}
