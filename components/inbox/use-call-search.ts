import { useInfiniteQuery } from "@tanstack/react-query";
import { useEffect, useMemo, useState } from "react";
import { listOptions } from "@/components/data/queries";
import type { CallsPage, ListedCall } from "@/lib/core/schema/call";

const PAGE = 50;

export interface CallSearch {
  calls: ListedCall[] | undefined;
  error: Error | null;
  hasMore: boolean;
  isSearching: boolean;
  /** How far back the server has looked, while older calls remain. */
  searchedTo: string | undefined;
  more: () => void;
}

/** A list of calls that follows short pages by itself until it has a page's worth. */
export function useCallSearch(filters: Record<string, string>): CallSearch {
  const [wanted, setWanted] = useState(PAGE);
  const query = useInfiniteQuery({
    ...listOptions<CallsPage>("calls", "/calls", filters),
    // A long search is not repeated whenever a call changes.
    enabled: ({ state }) => !state.data?.pages.slice(0, -1).some((page) => page.searched_to),
    gcTime: 0,
  });
  // Rows keep their places once shown, so they must not start from an earlier visit's answer.
  const pages = query.isFetchedAfterMount ? query.data?.pages : undefined;
  const calls = useMemo(() => pages?.flatMap((page) => page.data), [pages]);
  const last = pages?.at(-1);
  const goesOn = last?.searched_to !== undefined && (calls?.length ?? 0) < wanted && !query.isError;
  const { fetchNextPage } = query;
  const cursor = goesOn ? last.next_cursor : null;
  useEffect(() => {
    if (cursor) void fetchNextPage();
  }, [cursor, fetchNextPage]);
  return {
    calls,
    error: query.error,
    hasMore: query.hasNextPage,
    isSearching: goesOn || query.isFetchingNextPage,
    searchedTo: last?.searched_to,
    more() {
      setWanted((calls?.length ?? 0) + PAGE);
      void fetchNextPage();
    },
  };
}
