import type { ReactNode } from "react";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { formatMoment } from "@/components/ui/format-time";
import { ErrorNotice } from "@/components/ui/notice";
import type { Decision } from "@/lib/core/schema/call";
import { CallRow } from "./call-row";
import { type CallSearch, useCallSearch } from "./use-call-search";

// Spelt out, since zod must stay out of the page. The type holds it to the schema.
const NOT_ALLOWED = Object.keys({
  REQUIRE_HUMAN_APPROVAL: true,
  DENY_KILL_SWITCH: true,
  DENY_TOOL: true,
  DENY_ARGS: true,
  DENY_POLICY: true,
  DENY_EGRESS: true,
  DENY_DATA: true,
} satisfies Record<Exclude<Decision, "ALLOW">, true>);

export function SearchProgress({ search }: { search: CallSearch }): ReactNode {
  if (!search.hasMore) return null;
  return (
    <div className="flex flex-col items-center gap-2">
      {search.error && <ErrorNotice error={search.error} />}
      {search.searchedTo && (
        <p className="text-muted">
          {search.isSearching ? "Searching. Looked" : "Looked"} back to {formatMoment(search.searchedTo)}.
        </p>
      )}
      <Button busy={search.isSearching} onClick={search.more}>
        Show more
      </Button>
    </div>
  );
}

/** Held and denied calls are few and have their own index, so their matches come long before the search gets there. */
export function FurtherBack({
  filters,
  before,
}: {
  filters: Record<string, string>;
  before: string;
}): ReactNode {
  const { calls = [] } = useCallSearch({ ...filters, decision: NOT_ALLOWED.join() });
  const older = calls.filter((call) => Date.parse(call.created_at) < Date.parse(before));
  if (older.length === 0) return null;
  return (
    <Card>
      <h2 className="px-4 py-3 text-muted">Held or denied, further back</h2>
      <ul aria-label="Held or denied calls, further back">
        {older.map((call) => (
          <CallRow key={call.id} call={call} greyed={false} selected={false} onFocus={() => {}} />
        ))}
      </ul>
    </Card>
  );
}
