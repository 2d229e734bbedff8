import {
  type UseInfiniteQueryResult,
  type UseQueryResult,
  useInfiniteQuery,
  useQuery,
} from "@tanstack/react-query";
import type { CallCounts } from "@/lib/core/schema/call";
import type { Page } from "@/lib/core/schema/common";
import type { PolicyVersion } from "@/lib/core/schema/policy";
import { api } from "./api";

/** A query's key starts with the server event that makes it stale. */
export type Topic = "calls" | "control";

export function useLiveQuery<Answer>(topic: Topic, path: string): UseQueryResult<Answer> {
  return useQuery({ queryKey: [topic, path], queryFn: () => api<Answer>(path) });
}

interface ListOptions<Answer> {
  queryKey: unknown[];
  queryFn: (context: { pageParam: object }) => Promise<Answer>;
  initialPageParam: object;
  getNextPageParam: (page: Answer) => object | null;
}

export function listOptions<Answer extends Page<unknown>>(
  topic: Topic,
  path: string,
  filters: Record<string, string>,
): ListOptions<Answer> {
  return {
    queryKey: [topic, path, filters],
    queryFn: ({ pageParam }) => api<Answer>(`${path}?${new URLSearchParams({ ...filters, ...pageParam })}`),
    initialPageParam: {},
    getNextPageParam: (page) => (page.next_cursor ? { cursor: page.next_cursor } : null),
  };
}

export function useLiveList<Item>(
  topic: Topic,
  path: string,
  filters: Record<string, string> = {},
): UseInfiniteQueryResult<Item[]> {
  return useInfiniteQuery({
    ...listOptions<Page<Item>>(topic, path, filters),
    select: ({ pages }) => pages.flatMap((page) => page.data),
  });
}

/** How many waiting calls match these filters of `GET /calls`, and how many of them need the viewer. */
export function useCallCounts(filters: Record<string, string> = {}): UseQueryResult<CallCounts> {
  return useQuery({
    queryKey: ["calls", "/calls/counts", filters],
    queryFn: () => api<CallCounts>(`/calls/counts?${new URLSearchParams(filters)}`),
  });
}

export function usePolicy(): UseQueryResult<PolicyVersion> {
  return useLiveQuery("control", "/policy");
}
