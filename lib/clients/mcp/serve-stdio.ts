import { isJSONRPCNotification, type Transport } from "@modelcontextprotocol/server";
import { StdioServerTransport, serveStdio } from "@modelcontextprotocol/server/stdio";
import { exactStdio } from "./exact-transports";
import { Front } from "./front";
import { admitWatch, watchesResources } from "./listen";
import type { Seat } from "./seat";

export function serveOverStdio(seat: Seat, waitMs: number): void {
  const transport: Transport = exactStdio(new StdioServerTransport());
  serveStdio(({ era }) => new Front(seat, { waitMs, era, isLasting: true }), { transport });
  const deliver = transport.onmessage;
  const watches = new Map<unknown, Promise<() => void>>();
  transport.onmessage = (message) => {
    const request: unknown = message;
    if (watchesResources(request)) {
      const watch = admitWatch(seat, request, waitMs);
      watches.set(request.id, watch);
      void watch.then(() => watches.has(request.id) && deliver?.(message));
      return;
    }
    if (watches.size > 0 && isJSONRPCNotification(message) && message.method === "notifications/cancelled") {
      void watches.get(message.params?.requestId)?.then((stop) => stop());
      watches.delete(message.params?.requestId);
    }
    deliver?.(message);
  };
}
