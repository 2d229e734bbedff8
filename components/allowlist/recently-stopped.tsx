import { useQueryClient } from "@tanstack/react-query";
import Link from "next/link";
import { type ReactNode, useState } from "react";
import { RiskBadge } from "@/components/calls/call-badges";
import { useLiveQuery } from "@/components/data/queries";
import { Button } from "@/components/ui/button";
import { Card, Section } from "@/components/ui/card";
import { ErrorNotice } from "@/components/ui/notice";
import { RelativeTime } from "@/components/ui/time";
import type { Page } from "@/lib/core/schema/common";
import type { UnlistedDestination } from "@/lib/core/schema/egress";
import { Match } from "./entry-summary";
import { useAddEntry } from "./use-add-entry";

const PATH = "/policy/egress/unlisted";
const SHOWN_AT_FIRST = 3;

/** Does not follow new calls: a row that moved under the pointer could get an attacker's destination allowed. */
export function RecentlyStopped(): ReactNode {
  const client = useQueryClient();
  const { data, error } = useLiveQuery<Page<UnlistedDestination>>("control", PATH);
  const [showAll, setShowAll] = useState(false);
  const add = useAddEntry();
  const all = data?.data ?? [];
  if (all.length === 0) return <ErrorNotice error={error} />;
  const refresh = (
    <Button
      variant="ghost"
      size="small"
      onClick={() => client.invalidateQueries({ queryKey: ["control", PATH] })}
    >
      Refresh
    </Button>
  );

  return (
    <Section title="Recently stopped" aside={refresh}>
      <p className="-mt-2 text-muted">
        These are often an attacker’s, so read the call first. Allowing one lists just that destination, for
        that agent.
      </p>
      <ErrorNotice error={add.error} />
      <Card>
        <ul className="divide-y">
          {(showAll ? all : all.slice(0, SHOWN_AT_FIRST)).map(({ entry, call, calls, last_at }) => (
            <li key={JSON.stringify(entry)} className="flex flex-wrap items-center gap-x-3 gap-y-1 px-4 py-2">
              <div className="min-w-0 grow basis-64">
                <Match>{entry.match}</Match>
                <p className="text-xs text-muted wrap-anywhere">
                  {entry.agent} ·{" "}
                  <Link href={`/approvals/${call.id}`} className="underline hover:text-ink">
                    {call.tool} {call.refused ? "was refused" : "was held"}
                  </Link>{" "}
                  · {calls > 1 && `${calls} calls, the last `}
                  <RelativeTime at={last_at} />
                </p>
              </div>
              <RiskBadge risk={call.risk} />
              <Button
                size="small"
                className="ml-auto"
                variant={call.risk === "high" ? "caution" : "secondary"}
                aria-label={`Allow ${entry.match} for ${entry.agent}`}
                disabled={add.isPending}
                onClick={() => add.mutate(entry)}
              >
                Allow
              </Button>
            </li>
          ))}
        </ul>
      </Card>
      {!showAll && all.length > SHOWN_AT_FIRST && (
        <Button variant="ghost" size="small" className="self-center" onClick={() => setShowAll(true)}>
          Show all {all.length}
        </Button>
      )}
    </Section>
  );
}
