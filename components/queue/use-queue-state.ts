import { useQuery } from "@tanstack/react-query";
import { useEffect } from "react";
import { api } from "@/components/data/api";
import { VIEW_RENEWAL_SECONDS } from "@/lib/core/limits";
import type { QueueState } from "@/lib/core/schema/queue";

/** No event says that a taker's time has run out, or that someone has gone without a word. */
export const LAPSE_POLL_MS = 10_000;

export function useQueueState(callId: string): QueueState | undefined {
  const path = `/calls/${callId}/queue`;
  return useQuery({
    queryKey: ["calls", path],
    queryFn: () => api<QueueState>(path),
    refetchInterval: ({ state }) => (state.data?.approvals ? LAPSE_POLL_MS : false),
  }).data;
}

/** Tells the other reviewers for as long as this call is on the screen. A failure costs them only that hint. */
export function useViewing(callId: string, isViewing: boolean): void {
  useEffect(() => {
    if (!isViewing) return;
    const send = (method: string): void => {
      fetch(`/api/v1/calls/${callId}/viewer`, { method, keepalive: true }).catch(() => {});
    };
    const leave = (): void => send("DELETE");
    const report = (): void => send(document.hidden ? "DELETE" : "PUT");
    const timer = setInterval(() => document.hidden || report(), VIEW_RENEWAL_SECONDS * 1000);
    report();
    document.addEventListener("visibilitychange", report);
    addEventListener("pagehide", leave);
    return () => {
      clearInterval(timer);
      document.removeEventListener("visibilitychange", report);
      removeEventListener("pagehide", leave);
      leave();
    };
  }, [callId, isViewing]);
}
