import { type Query, useQueries } from "@tanstack/react-query";
import { useState } from "react";
import { api } from "@/components/data/api";
import type { Call, ListedCall } from "@/lib/core/schema/call";

export interface SteadyCalls {
  rows: ListedCall[];
  /** How many calls wait to be shown. */
  arrivals: number;
  /** Shows the list as it is now. This moves rows, so only the person may ask for it. */
  catchUp: () => void;
}

/**
 * Brings the rows on screen up to date without moving any: each keeps its index, also when it has left `live`.
 * If the list had further pages, what follows the last known row is their start, and joins at the end.
 */
export function keepPlaces<Row extends { id: string }>(shown: Row[], live: Row[], hadMore: boolean): Row[] {
  if (shown.length === 0) return live;
  const latest = new Map(live.map((row) => [row.id, row]));
  const known = new Set(shown.map(({ id }) => id));
  const lastKnown = live.findLastIndex(({ id }) => known.has(id));
  const tail = hadMore && lastKnown >= 0 ? live.slice(lastKnown + 1) : [];
  return [...shown.map((row) => latest.get(row.id) ?? row), ...tail];
}

function canChange({ status }: Call): boolean {
  return status === "pending" || status === "approved";
}

/** A live list whose rows stay where they are. */
export function useSteadyCalls(live: ListedCall[], hasMore: boolean): SteadyCalls {
  const [seen, setSeen] = useState({ live, hasMore, shown: live });
  if (seen.live !== live || seen.hasMore !== hasMore) {
    setSeen({ live, hasMore, shown: keepPlaces(seen.shown, live, seen.hasMore) });
  }

  // A row that left the list was decided, or only pushed to a later page. Only the call itself can say which.
  const liveIds = new Set(live.map(({ id }) => id));
  const departed = seen.shown.filter((call) => !liveIds.has(call.id) && canChange(call));
  const lookups = useQueries({
    queries: departed.map(({ id }) => ({
      queryKey: ["calls", "departed", id],
      queryFn: () => api<Call>(`/calls/${id}`),
      enabled: ({ state }: Query<Call>) => !state.data || canChange(state.data),
    })),
  });
  const found = new Map(lookups.map(({ data }) => [data?.id, data]));

  const shownIds = new Set(seen.shown.map(({ id }) => id));
  return {
    rows: seen.shown.map((call) => (found.has(call.id) ? { ...call, ...found.get(call.id) } : call)),
    arrivals: live.filter(({ id }) => !shownIds.has(id)).length,
    catchUp: () => setSeen({ live, hasMore, shown: live }),
  };
}
