"use client";

import { SearchX } from "lucide-react";
import { usePathname } from "next/navigation";
import type { ReactNode } from "react";
import { useCanDecide } from "@/components/shell/viewer";
import { ButtonLink } from "@/components/ui/button";
import { EmptyState } from "@/components/ui/empty-state";
import { Loaded } from "@/components/ui/loaded";
import { Page } from "@/components/ui/page";
import { CallList } from "./call-list";
import { FilterBar } from "./filter-bar";
import type { Filters } from "./filters";
import { SearchProgress } from "./search-progress";
import { ShortcutHelp } from "./shortcut-help";
import { useCallSearch } from "./use-call-search";
import { useFilters } from "./use-filters";
import { VIEWS, type View } from "./views";

function NoMatch(): ReactNode {
  return (
    <EmptyState
      icon={SearchX}
      title="No call matches"
      action={<ButtonLink href={usePathname()}>Clear filters</ButtonLink>}
    >
      Search finds the start of any word in a call’s tool, agent, principal, request and argument values.
    </EmptyState>
  );
}

function Calls({ view, filters, canDeny }: { view: View; filters: Filters; canDeny: boolean }): ReactNode {
  const asked = { status: view.status, ...filters };
  const search = useCallSearch(asked);
  const isFiltered = Object.keys(filters).some((name) => name !== "sort");
  return (
    <Loaded query={{ data: search.calls, error: search.error }}>
      {(calls) => (
        <>
          {(calls.length > 0 || !search.hasMore) && (
            <CallList
              label={view.label}
              live={calls}
              hasMore={search.hasMore}
              isInbox={view.status === "pending"}
              canDeny={canDeny}
              empty={isFiltered ? <NoMatch /> : view.empty}
            />
          )}
          <SearchProgress search={search} />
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
