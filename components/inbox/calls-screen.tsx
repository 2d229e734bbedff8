"use client";

import { Inbox, SearchX } from "lucide-react";
import { usePathname } from "next/navigation";
import { type ReactNode, useEffect, useEffectEvent, useState } from "react";
import { useCallCounts } from "@/components/data/queries";
import { useReloadEvery } from "@/components/data/use-polling";
import { LAPSE_POLL_MS } from "@/components/queue/use-queue-state";
import { useCanDecide, useReadsEverything } from "@/components/shell/viewer";
import { ButtonLink } from "@/components/ui/button";
import { EmptyState } from "@/components/ui/empty-state";
import { Loaded } from "@/components/ui/loaded";
import { Page } from "@/components/ui/page";
import { TabLinks } from "@/components/ui/tabs";
import type { CallCounts, ListedCall } from "@/lib/core/schema/call";
import { counted } from "@/lib/core/schema/counted";
import { CallList } from "./call-list";
import { FilterBar } from "./filter-bar";
import type { Filters } from "./filters";
import { savedPosition, saveInboxQuery } from "./position";
import { SearchProgress } from "./search-progress";
import { ShortcutHelp } from "./shortcut-help";
import { useCallSearch } from "./use-call-search";
import { useFilters } from "./use-filters";
import { VIEWS, type View } from "./views";

/** Allowed calls are not announced, so that they stay cheap. */
const HISTORY_POLL_MS = 3000;

const isWaiting = ({ status, queue }: ListedCall): boolean => status === "pending" && queue !== undefined;
const needsMe = ({ queue }: ListedCall): boolean => queue?.needs_me === true;

function isFiltered(filters: Filters): boolean {
  return Object.keys(filters).some((name) => name !== "sort" && name !== "show");
}

function NoMatch({ filters }: { filters: Filters }): ReactNode {
  const href = usePathname() + (filters.show ? "?show=all" : "");
  return (
    <EmptyState
      icon={SearchX}
      title="No call matches"
      action={<ButtonLink href={href}>Clear filters</ButtonLink>}
    >
      Search finds the start of any word in a call’s tool, agent, principal, request and argument values.
    </EmptyState>
  );
}

interface CallsProps {
  view: View;
  /** As the API takes them. */
  asked: Record<string, string>;
  total?: number;
  belongs?: (call: ListedCall) => boolean;
  canDeny?: boolean;
  empty: ReactNode;
}

function Calls({ name, view, asked, canDeny = false, ...list }: CallsProps & { name: string }): ReactNode {
  const search = useCallSearch(asked);
  const [returnTo] = useState(() => savedPosition(name));
  // After Back, the list is shown once it has all the pages that it had.
  const [wanted, setWanted] = useState(returnTo?.loaded ?? 0);
  const loaded = search.calls?.length;
  const isShort = loaded !== undefined && loaded < wanted && search.hasMore && !search.error;
  if (wanted > 0 && loaded !== undefined && !isShort) setWanted(0);
  const loadMore = useEffectEvent(search.more);
  useEffect(() => {
    if (isShort && loaded !== undefined && !search.isSearching) loadMore();
  }, [isShort, loaded, search.isSearching]);

  return (
    <Loaded query={{ data: isShort ? undefined : search.calls, error: search.error }}>
      {(calls) => (
        <>
          {(calls.length > 0 || !search.hasMore) && (
            <CallList
              {...list}
              name={name}
              returnTo={returnTo}
              label={view.label}
              live={calls}
              hasMore={search.hasMore}
              canDeny={canDeny}
            />
          )}
          <SearchProgress search={search} />
        </>
      )}
    </Loaded>
  );
}

/** Other filters make another list, with its own rows and selection. */
function KeyedCalls(props: CallsProps): ReactNode {
  const name = JSON.stringify(Object.entries(props.asked).sort());
  return <Calls key={name} name={name} {...props} />;
}

function hrefOf(filters: Filters): string {
  const query = new URLSearchParams(filters).toString();
  return query ? `/?${query}` : "/";
}

function withCount(label: string, count: number | undefined): string {
  return count === undefined ? label : `${label} (${count.toLocaleString("en")})`;
}

export function InboxScreen(props: { filters: Filters }): ReactNode {
  const view = VIEWS.inbox;
  const [filters, changeFilters] = useFilters(props.filters);
  const canDecide = useCanDecide();
  const { show, ...narrowed } = filters;
  const all = { ...narrowed, status: view.status };
  const mine = { ...all, needs: "me" };
  const showsAll = show === "all" || !canDecide;
  const { waiting, needs_me }: Partial<CallCounts> = useCallCounts(narrowed).data ?? {};
  const query = new URLSearchParams(filters).toString();
  useEffect(() => saveInboxQuery(query), [query]);
  useReloadEvery(LAPSE_POLL_MS, "/calls");
  useReloadEvery(LAPSE_POLL_MS, "/calls/counts");

  const allHref = hrefOf({ ...narrowed, show: "all" });
  const tabs = [
    { label: withCount("Needs me", needs_me), href: hrefOf(narrowed), current: !showsAll },
    { label: withCount("All waiting", waiting), href: allHref, current: showsAll },
  ];
  const forOthers = !showsAll && waiting !== undefined && waiting > 0 && (
    <EmptyState
      icon={Inbox}
      title="Nothing needs you"
      action={<ButtonLink href={allHref}>Show all waiting</ButtonLink>}
    >
      {counted(waiting, "call")} {waiting === 1 ? "waits" : "wait"} for other people.
    </EmptyState>
  );
  return (
    <Page
      title={view.title}
      description={view.description}
      actions={
        <div className="flex items-center gap-2">
          <ShortcutHelp canDeny={canDecide} />
          {canDecide && <TabLinks label="Whose calls" tabs={tabs} />}
        </div>
      }
    >
      <FilterBar view={view} filters={filters} onChange={changeFilters} />
      <KeyedCalls
        view={view}
        asked={showsAll ? all : mine}
        total={showsAll ? waiting : needs_me}
        belongs={showsAll ? isWaiting : needsMe}
        canDeny={canDecide}
        empty={forOthers || (isFiltered(filters) ? <NoMatch filters={filters} /> : view.empty)}
      />
    </Page>
  );
}

export function HistoryScreen(props: { filters: Filters }): ReactNode {
  const view = VIEWS.history;
  const [filters, changeFilters] = useFilters(props.filters);
  useReloadEvery(HISTORY_POLL_MS, "/calls");
  const description = useReadsEverything() ? view.description : "The past calls that were yours to decide.";
  return (
    <Page title={view.title} description={description} actions={<ShortcutHelp canDeny={false} />}>
      <FilterBar view={view} filters={filters} onChange={changeFilters} />
      <KeyedCalls
        view={view}
        asked={{ status: view.status, ...filters }}
        empty={isFiltered(filters) ? <NoMatch filters={filters} /> : view.empty}
      />
    </Page>
  );
}
