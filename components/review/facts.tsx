import { clsx } from "clsx";
import { type ReactNode, useMemo, useState } from "react";
import { QuotedValue } from "@/components/calls/call-title";
import { Button } from "@/components/ui/button";
import { Card, Section } from "@/components/ui/card";
import { Notice } from "@/components/ui/notice";
import { isOpen } from "@/lib/core/calls/life-cycle";
import { stringifyExact } from "@/lib/core/json/exact-json";
import type { Call } from "@/lib/core/schema/call";
import { counted } from "@/lib/core/schema/counted";
import { MarkedText, TEXT_WINDOW } from "./marked-text";
import { Paged, Pager, PageStart, usePaging } from "./pager";
import { readRecords } from "./records/read-records";
import { RecordView } from "./records/record-view";
import { useReading } from "./use-reading";
import { type Finding, readWorkspaceFacts } from "./workspace-facts";

function Records({ raw }: { raw: string }): ReactNode {
  const records = useMemo(() => readRecords(raw), [raw]);
  const paging = usePaging(raw.length, TEXT_WINDOW);
  const content = useReading(
    paging,
    raw.length > TEXT_WINDOW ? { describe: () => "part of the facts" } : undefined,
  );
  if (raw === "{}") return null;
  return (
    <div>
      <PageStart paging={paging} />
      <div ref={content} className="px-4 py-3 wrap-anywhere">
        {records ? (
          <RecordView root={records.root} raw={raw} shown={paging} layers={[]} />
        ) : (
          <MarkedText text={raw} shown={paging} layers={[]} />
        )}
      </div>
      <Pager paging={paging} unit="characters" content={content} />
    </div>
  );
}

function Findings({ findings }: { findings: Finding[] }): ReactNode {
  return (
    <Paged items={findings} size={6} unit="findings">
      {(shown) => (
        <ul className="px-4 py-2 leading-7 wrap-anywhere empty:hidden">
          {shown.map(({ words, path, isAlarming }) => (
            <li key={words + path} className={clsx(isAlarming && "font-medium text-warning")}>
              {words} <QuotedValue className="text-ink">{path}</QuotedValue>
            </li>
          ))}
        </ul>
      )}
    </Paged>
  );
}

/** The headline has the path as the agent wrote it, so where it really leads must be as easy to see. */
export function PathWarning({ args, facts }: Call): ReactNode {
  const [first, ...others] =
    readWorkspaceFacts({ args, facts })?.findings.filter(({ isAlarming }) => isAlarming) ?? [];
  if (!first) return null;
  return (
    <Notice tone="warning">
      {first.words} <QuotedValue>{first.path}</QuotedValue>
      {others.length > 0 && `, with ${counted(others.length, "more path")} to check under the arguments`}
    </Notice>
  );
}

/** What the application loaded from its own records for this call. */
export function Facts({ args, facts, status, cancel_cause, edited }: Call): ReactNode {
  const workspace = useMemo(() => readWorkspaceFacts({ args, facts }), [args, facts]);
  const [isWhole, setWhole] = useState(false);
  const brief = isWhole ? undefined : workspace;
  const raw = useMemo(() => stringifyExact(brief?.others ?? facts ?? {}), [brief, facts]);
  if (raw === "{}" && !brief?.findings.length) return null;
  const isStale = cancel_cause === "stale";
  return (
    <Section
      title={isOpen(status) ? "Current state" : "State at the time"}
      aside={
        workspace && !isStale ? (
          <Button
            variant="ghost"
            size="small"
            className="-my-1 -mr-2 text-xs"
            onClick={() => setWhole(!isWhole)}
          >
            {isWhole ? "Show in brief" : "Show all facts"}
          </Button>
        ) : (
          <p className="text-xs text-muted">{isStale ? "It has changed since" : "From your own records"}</p>
        )
      }
    >
      <Card>
        {brief && <Findings findings={brief.findings} />}
        <Records key={String(isWhole)} raw={raw} />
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
