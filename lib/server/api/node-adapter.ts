import type { IncomingMessage, ServerResponse } from "node:http";
import { pipeline } from "node:stream/promises";
import { AppError } from "@/lib/core/errors";
import type { Runtime } from "@/lib/server/store/runtime";
import { dispatch, isApiPath } from "./dispatch";
import type { ApiReply } from "./http";

/** After an early answer, a client that is still sending gets this long: hanging up at once could lose the answer. */
const LINGER_MS = 5_000;

function discardRest(request: IncomingMessage): void {
  request.resume();
  if (!request.complete) setTimeout(() => request.complete || request.destroy(), LINGER_MS).unref();
}

/** By events, which cost less than an iterator, and leave the socket open for the refusal of a body halfway. */
function readBody(request: IncomingMessage, take: (chunk: Uint8Array) => void): Promise<void> {
  return new Promise((resolve, reject) => {
    const onData = (chunk: Buffer): void => {
      try {
        take(chunk);
      } catch (error) {
        request.off("data", onData);
        reject(error);
      }
    };
    const onCutOff = (): void => reject(new AppError("malformed", "The request ended before its body did."));
    if (request.destroyed) onCutOff();
    else request.on("data", onData).on("end", resolve).on("error", onCutOff);
  });
}

function send(response: ServerResponse, { status, headers, body }: ApiReply): Promise<void> | undefined {
  if (typeof body === "string") headers["content-length"] = String(Buffer.byteLength(body));
  response.writeHead(status, headers);
  if (body !== null && typeof body !== "string") return pipeline(body, response);
  response.end(body);
  return undefined;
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
      readBody: (take) => readBody(request, take),
      signal() {
        const left = new AbortController();
        if (response.closed) left.abort();
        else response.once("close", () => left.abort());
        return left.signal;
      },
    })
      .then((reply) => {
        discardRest(request);
        return send(response, reply);
      })
      .catch(() => response.destroy());
    return true;
  };
}
