import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";

export type Answer = [status: number, body: object];

export interface JsonServer {
  url: string;
  close(): void;
}

/** Serves on a free loopback port. `route` is as in "GET /outbox", and a body that is not JSON is undefined. */
export async function serveJson(
  answer: (route: string, body: unknown) => Answer | Promise<Answer>,
): Promise<JsonServer> {
  const server = createServer(async (request, response) => {
    const sent = await json(request).catch(() => undefined);
    const [status, body] = await answer(`${request.method} ${request.url}`, sent);
    response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body, null, 2));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { url, close: () => server.close().closeAllConnections() };
}
