import {
  type UseInfiniteQueryResult,
  type UseQueryResult,
  useInfiniteQuery,
  useQuery,
} from "@tanstack/react-query";
import type { ListedCall } from "@/lib/schema/call";
import type { Page } from "@/lib/schema/common";
import type { PolicyVersion } from "@/lib/schema/policy";
import { api } from "./api";

/** A query's key starts with the server event that makes it stale. */
export type Topic = "calls" | "control";

export function useLiveQuery<Answer>(topic: Topic, path: string): UseQueryResult<Answer> {
  return useQuery({ queryKey: [topic, path], queryFn: () => api<Answer>(path) });
}

export function useLiveList<Item>(
  topic: Topic,
  path: string,
  filters: Record<string, string> = {},
): UseInfiniteQueryResult<Item[]> {
  return useInfiniteQuery({
    queryKey: [topic, path, filters],
    queryFn: ({ pageParam }) =>
      api<Page<Item>>(`${path}?${new URLSearchParams({ ...filters, ...pageParam })}`),
    initialPageParam: {},
    getNextPageParam: (page) => (page.next_cursor ? { cursor: page.next_cursor } : null),
    select: ({ pages }) => pages.flatMap((page) => page.data),
  });
}

export function usePendingCalls(): UseInfiniteQueryResult<ListedCall[]> {
  return useLiveList("calls", "/calls", { status: "pending" });
}

export function usePastCalls(): UseInfiniteQueryResult<ListedCall[]> {
  return useLiveList("calls", "/calls", { status: "approved,denied,expired,cancelled,redeemed" });
}

export function usePolicy(): UseQueryResult<PolicyVersion> {
  return useLiveQuery("control", "/policy");
}
