import type { IncomingMessage, ServerResponse } from "node:http";
import { pipeline } from "node:stream/promises";
import type { Runtime } from "@/lib/runtime";
import { dispatch, isApiPath } from "./dispatch";
import type { ApiReply } from "./http";

async function send(response: ServerResponse, { status, headers, body }: ApiReply): Promise<void> {
  if (typeof body === "string") headers["content-length"] = String(Buffer.byteLength(body));
  response.writeHead(status, headers);
  if (body === null || typeof body === "string") response.end(body);
  else await pipeline(body, response);
}

/** Serves the API straight from node:http, many times faster than through Next. False for any other path. */
export function createNodeApi(
  runtime: Runtime,
): (request: IncomingMessage, response: ServerResponse) => boolean {
  return (request, response) => {
    const url = request.url ?? "";
    const split = url.indexOf("?");
    const path = split < 0 ? url : url.slice(0, split);
    if (!isApiPath(path)) return false;

    dispatch(runtime, {
      method: request.method ?? "GET",
      path,
      search: url.slice(path.length),
      header: (name) => request.headers[name]?.toString(),
      // A body that is refused halfway must leave the socket open for the refusal.
      body: { [Symbol.asyncIterator]: () => request.iterator({ destroyOnReturn: false }) },
      signal() {
        const left = new AbortController();
        if (response.closed) left.abort();
        else response.once("close", () => left.abort());
        return left.signal;
      },
    })
      .then((reply) => {
        request.resume();
        return send(response, reply);
      })
      .catch(() => response.destroy());
    return true;
  };
}
