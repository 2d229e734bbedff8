import type { IncomingMessage, RequestListener, ServerResponse } from "node:http";
import { log } from "@/lib/server/log";
import { probe } from "@/lib/server/store/probe";
import type { Runtime } from "@/lib/server/store/runtime";

type Handler = (request: IncomingMessage, response: ServerResponse) => Promise<void>;

const NEEDS_NO_DATABASE = /^\/(?:_next\/|icon\.svg)/;

/** Hands a request to Next, which by itself would answer an outage with 500 and a stack. */
export function servePages(runtime: Runtime, next: Handler): RequestListener {
  async function serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    if (!NEEDS_NO_DATABASE.test(request.url ?? "")) {
      await probe(runtime.urgent ?? runtime).catch(() => {
        Object.assign(request, { method: "GET", url: "/unavailable" });
        // Next sets 200 for any page that it finds.
        Object.defineProperty(response, "statusCode", { get: () => 503, set() {} });
        response.setHeader("retry-after", "1");
      });
    }
    await next(request, response);
  }
  return (request, response) =>
    serve(request, response).catch((error: unknown) => {
      log.error({ error }, "a page failed");
      if (response.headersSent) response.destroy();
      else response.writeHead(500).end();
    });
}
