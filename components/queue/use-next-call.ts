import { useQuery } from "@tanstack/react-query";
import { api } from "@/components/data/api";
import { lastInboxQuery } from "@/components/inbox/position";
import type { CallsPage } from "@/lib/core/schema/call";
import { LAPSE_POLL_MS } from "./use-queue-state";

export interface NextCall {
  href: string;
  /** False if no other call needs the viewer, and `href` is the inbox. */
  isCall: boolean;
}

/** The one after this call in the inbox's order, or else the first, so that skipping a call never goes in a small circle. */
async function findNext(callId: string): Promise<string | null> {
  const filters = new URLSearchParams(lastInboxQuery());
  filters.delete("show");
  for (const place of [`cursor=${callId}&limit=1`, "limit=2"]) {
    const { data } = await api<CallsPage>(`/calls?status=pending&needs=me&${place}&${filters}`);
    const next = data.find(({ id }) => id !== callId);
    if (next) return next.id;
  }
  return null;
}

/** The inbox, with the filter that it last had in this tab. */
export function inboxHref(): string {
  const query = lastInboxQuery();
  return query ? `/?${query}` : "/";
}

/** The next call that needs the viewer, within the inbox's filter. Undefined until that is known. */
export function useNextCall(callId: string): NextCall | undefined {
  const { data: id, isError } = useQuery({
    queryKey: ["calls", "next", callId],
    queryFn: () => findNext(callId),
    refetchInterval: LAPSE_POLL_MS,
    gcTime: 0,
  });
  if (id) return { href: `/approvals/${id}`, isCall: true };
  return id === null || isError ? { href: inboxHref(), isCall: false } : undefined;
}
