import { useEffect } from "react";

/** For changes that the server does not announce, so that they stay cheap: a new session, part or allowed call. */
export function usePolling({ refetch }: { refetch: () => unknown }, everyMs = 15_000): void {
  useEffect(() => {
    const timer = setInterval(() => document.hidden || refetch(), everyMs);
    return () => clearInterval(timer);
  }, [refetch, everyMs]);
}
