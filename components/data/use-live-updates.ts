import { useQueryClient } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import type { Topic } from "./queries";

const TOPICS: Topic[] = ["calls", "control"];
const RECONNECT_MS = 2000;
const RELOAD_PAUSE_MS = 250;

/** Keeps queries current from the server's event stream. Returns false while the stream is down. */
export function useLiveUpdates(): boolean {
  const client = useQueryClient();
  const [connected, setConnected] = useState(true);

  useEffect(() => {
    const stale = new Set<string>();
    let reloading = false;
    let stream: EventSource | undefined;
    let reconnect: number | undefined;

    // One reload at a time: were each event to restart it, a busy server's inbox would never finish loading.
    async function reload(topics: string[]): Promise<void> {
      for (const topic of topics) stale.add(topic);
      if (reloading) return;
      reloading = true;
      while (stale.size > 0) {
        const batch = [...stale];
        stale.clear();
        await Promise.all(batch.map((topic) => client.invalidateQueries({ queryKey: [topic] })));
        await new Promise((resolve) => setTimeout(resolve, RELOAD_PAUSE_MS));
      }
      reloading = false;
    }

    function disconnect(): void {
      clearTimeout(reconnect);
      stream?.close();
    }

    function connect(): void {
      disconnect();
      // Browsers allow six connections to a host, so hidden tabs give theirs up.
      if (document.hidden) return;
      stream = new EventSource("/api/v1/events");
      stream.onmessage = (event: MessageEvent<string>) => reload([event.data]);
      stream.onopen = () => {
        setConnected(true);
        void reload(TOPICS);
      };
      stream.onerror = () => {
        disconnect();
        setConnected(false);
        // The stream cannot say why it failed; a query finds out whether the session has lapsed.
        void reload(["control"]);
        reconnect = window.setTimeout(connect, RECONNECT_MS);
      };
    }

    connect();
    document.addEventListener("visibilitychange", connect);
    return () => {
      document.removeEventListener("visibilitychange", connect);
      disconnect();
    };
  }, [client]);

  return connected;
}
