import { type Query, useQueries } from "@tanstack/react-query";
import { useState } from "react";

export interface SteadyRows<Row> {
  rows: Row[];
  /** How many rows wait to be shown. */
  arrivals: number;
  /** Shows the list as it is now. This moves rows, so only the person may ask for it. */
  catchUp: () => void;
}

export interface Following<Row> {
  /** Names the look-ups among the queries. */
  name: string;
  canChange: (row: Row) => boolean;
  /** The row as it is now, for one that has left the list. */
  lookUp: (row: Row) => Promise<Row>;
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

/** A live list whose rows stay where they are. `first` is what an earlier visit showed. */
export function useSteadyRows<Row extends { id: string }>(
  { live, hasMore, first = [] }: { live: Row[]; hasMore: boolean; first?: Row[] },
  { name, canChange, lookUp }: Following<Row>,
): SteadyRows<Row> {
  const [seen, setSeen] = useState(() => ({ live, hasMore, shown: keepPlaces(first, live, false) }));
  if (seen.live !== live || seen.hasMore !== hasMore) {
    setSeen({ live, hasMore, shown: keepPlaces(seen.shown, live, seen.hasMore) });
  }

  // A row that left the list has changed, or was only pushed to a later page. Only a look-up can say which.
  const liveIds = new Set(live.map(({ id }) => id));
  const departed = seen.shown.filter((row) => !liveIds.has(row.id) && canChange(row));
  const lookups = useQueries({
    queries: departed.map((row) => ({
      queryKey: ["calls", name, row.id],
      queryFn: () => lookUp(row),
      enabled: ({ state }: Query<Row>) => !state.data || canChange(state.data),
      gcTime: 0,
    })),
  });
  const found = new Map(lookups.map(({ data }) => [data?.id, data]));

  const shownIds = new Set(seen.shown.map(({ id }) => id));
  return {
    rows: seen.shown.map((row) => found.get(row.id) ?? row),
    arrivals: live.filter(({ id }) => !shownIds.has(id)).length,
    catchUp: () => setSeen({ live, hasMore, shown: live }),
  };
}
