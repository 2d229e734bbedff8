import { useQueryClient } from "@tanstack/react-query";
import { useCallback, useEffect } from "react";

/** For changes that the server does not announce, so that they stay cheap: a new session, part or allowed call. */
export function usePolling({ refetch }: { refetch: () => unknown }, everyMs = 15_000): void {
  useEffect(() => {
    const timer = setInterval(() => document.hidden || refetch(), everyMs);
    return () => clearInterval(timer);
  }, [refetch, everyMs]);
}

/** The same for every query on the screen that has this path. A reload that is under way is left to finish. */
export function useReloadEvery(everyMs: number, path: string): void {
  const client = useQueryClient();
  const refetch = useCallback(
    () => client.refetchQueries({ queryKey: ["calls", path], type: "active" }, { cancelRefetch: false }),
    [client, path],
  );
  usePolling({ refetch }, everyMs);
}
