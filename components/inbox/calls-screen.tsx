"use client";

import { SearchX } from "lucide-react";
import { usePathname } from "next/navigation";
import type { ReactNode } from "react";
import { useLiveList } from "@/components/data/queries";
import { useCanDecide } from "@/components/shell/viewer";
import { ButtonLink } from "@/components/ui/button";
import { EmptyState } from "@/components/ui/empty-state";
import { Loaded, LoadMore } from "@/components/ui/loaded";
import { Page } from "@/components/ui/page";
import type { ListedCall } from "@/lib/schema/call";
import { CallList } from "./call-list";
import { FilterBar } from "./filter-bar";
import type { Filters } from "./filters";
import { ShortcutHelp } from "./shortcut-help";
import { useFilters } from "./use-filters";
import { VIEWS, type View } from "./views";

function NoMatch(): ReactNode {
  return (
    <EmptyState
      icon={SearchX}
      title="No call matches"
      action={<ButtonLink href={usePathname()}>Clear filters</ButtonLink>}
    >
      The search covers tools, agents, people, arguments and what the user asked.
    </EmptyState>
  );
}

function Calls({ view, filters, canDeny }: { view: View; filters: Filters; canDeny: boolean }): ReactNode {
  const query = useLiveList<ListedCall>("calls", "/calls", { status: view.status, ...filters });
  const isFiltered = Object.keys(filters).some((name) => name !== "sort");
  // Rows keep their places once shown, so they must not start from an earlier visit's answer.
  const data = query.isFetchedAfterMount ? query.data : undefined;
  return (
    <Loaded query={{ data, error: query.error }}>
      {(calls) => (
        <>
          <CallList
            label={view.label}
            live={calls}
            hasMore={query.hasNextPage}
            isInbox={view.status === "pending"}
            canDeny={canDeny}
            empty={isFiltered ? <NoMatch /> : view.empty}
          />
          <LoadMore query={query} />
        </>
      )}
    </Loaded>
  );
}

export function CallsScreen(props: { view: keyof typeof VIEWS; filters: Filters }): ReactNode {
  const view = VIEWS[props.view];
  const [filters, changeFilters] = useFilters(props.filters);
  const canDeny = useCanDecide() && props.view === "inbox";
  return (
    <Page title={view.title} description={view.description} actions={<ShortcutHelp canDeny={canDeny} />}>
      <FilterBar view={view} filters={filters} onChange={changeFilters} />
      <Calls
        key={JSON.stringify(Object.entries(filters).sort())}
        view={view}
        filters={filters}
        canDeny={canDeny}
      />
    </Page>
  );
}
