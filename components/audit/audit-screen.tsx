"use client";

import { ScrollText } from "lucide-react";
import { useSearchParams } from "next/navigation";
import { type ReactNode, useEffect } from "react";
import { useLiveList } from "@/components/data/queries";
import { Card } from "@/components/ui/card";
import { EmptyState } from "@/components/ui/empty-state";
import { Loaded, LoadMore } from "@/components/ui/loaded";
import { Page } from "@/components/ui/page";
import { Table } from "@/components/ui/table";
import type { AuditEvent, AuditName } from "@/lib/core/schema/audit";
import { eventColumns } from "./event-columns";
import { ExportDialog } from "./export-dialog";
import { FilterForm, type Filters } from "./filter-form";
import { SealStatus } from "./seal-status";

const FILTER_NAMES = [
  "action",
  "actor",
  "result",
  "would",
  "agent",
  "tool",
  "resource",
  "session",
  "from",
  "to",
];
const PAGE = 50;

function filledIn(read: (name: string) => string | null | undefined): Filters {
  return Object.fromEntries(
    FILTER_NAMES.map((name) => [name, read(name)?.trim()]).filter(([, text]) => text),
  );
}

export function AuditScreen(): ReactNode {
  const address = useSearchParams();
  const filters = filledIn((name) => address.get(name));
  const search = String(new URLSearchParams(filters));
  const query = useLiveList<AuditEvent>("control", "/audit", {
    ...filters,
    order: "newest",
    limit: String(PAGE),
  });
  const names = useLiveList<AuditName>("control", "/audit/names").data ?? [];

  // The server bounds each search, so a rare event may lie several empty pages back, and a call's first event too.
  const isSearching =
    query.data !== undefined &&
    query.data.length < (filters.resource ? PAGE : 1) &&
    query.hasNextPage &&
    !query.isError;
  const { fetchNextPage, isFetching } = query;
  useEffect(() => {
    if (isSearching && !isFetching) void fetchNextPage();
  });

  function changeFilters(values: Filters): void {
    const next = String(new URLSearchParams(filledIn((name) => values[name])));
    if (next === search) void query.refetch();
    else history.pushState(null, "", next ? `/audit?${next}` : "/audit");
  }

  return (
    <Page
      title="Audit log"
      description="Who decided or changed what. It holds no arguments and no content."
      actions={<ExportDialog filters={filters} />}
    >
      <SealStatus />
      <FilterForm key={search} filters={filters} names={names} onChange={changeFilters} />
      <Loaded query={query}>
        {(events) =>
          events.length > 0 ? (
            <Table
              label="Audit events"
              columns={eventColumns(new Map(names.map(({ id, name }) => [id, name])))}
              rows={events}
              rowKey={({ id }) => id}
            />
          ) : (
            <Card>
              <EmptyState
                icon={ScrollText}
                title={query.hasNextPage ? "Searching older events…" : "No events match"}
              >
                A period makes the search of a long log quicker. Ids must match in full.
              </EmptyState>
            </Card>
          )
        }
      </Loaded>
      <LoadMore query={query} />
    </Page>
  );
}
