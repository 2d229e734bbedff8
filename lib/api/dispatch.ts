import { randomUUID } from "node:crypto";
import { TrieRouter } from "hono/router/trie-router";
import { validate as isUuid } from "uuid";
import { AppError, notFound } from "@/lib/errors";
import { once } from "@/lib/once";
import type { Runtime } from "@/lib/runtime";
import type { Ticket } from "@/lib/store/admission";
import { admit } from "./access";
import { API_PREFIX, type Endpoint, fullPath } from "./endpoint";
import { ENDPOINTS } from "./endpoints";
import type { ApiReply, ApiRequest } from "./http";
import { logRequest, type Trail } from "./log-request";
import { problemReply } from "./problem";
import { readBody, readQuery } from "./read-request";

const router = new TrieRouter<Endpoint>();
for (const endpoint of ENDPOINTS)
  router.add("ALL", fullPath(endpoint).replace(/\{(\w+)\}/g, ":$1"), endpoint);

const OUTSIDE_PREFIX = new Set(
  ENDPOINTS.flatMap((endpoint) => (endpoint.outsidePrefix ? [endpoint.path] : [])),
);

export function isApiPath(path: string): boolean {
  return path.startsWith(`${API_PREFIX}/`) || OUTSIDE_PREFIX.has(path);
}

function route(request: ApiRequest): [Endpoint, Record<string, string>] {
  const [matches] = router.match("ALL", request.path);
  const method = request.method === "HEAD" ? "GET" : request.method;
  const found = matches.find(([endpoint]) => endpoint.method === method);
  if (found) return found as [Endpoint, Record<string, string>];
  if (matches.length === 0) throw notFound("endpoint");
  const methods = matches.map(([endpoint]) => endpoint.method).join(", ");
  throw new AppError("method_not_allowed", `This address takes ${methods}.`);
}

/** A stream keeps its place until it ends, or its client leaves, perhaps before reading any of it. */
function holdingTicket(
  stream: AsyncIterable<string>,
  left: AbortSignal,
  release: () => void,
): AsyncIterable<string> {
  const releaseOnce = once(() => {
    release();
    return true;
  });
  if (left.aborted) releaseOnce();
  left.addEventListener("abort", releaseOnce);
  return (async function* (): AsyncGenerator<string> {
    try {
      yield* stream;
    } finally {
      releaseOnce();
    }
  })();
}

async function answer(runtime: Runtime, request: ApiRequest, trail: Trail): Promise<ApiReply> {
  const [endpoint, params] = route(request);
  trail.endpoint = endpoint;
  const { admission } = runtime;
  const ticket = admission.enter(endpoint.lane?.(request) ?? "working");
  let isStreaming = false;
  try {
    const servedBy = ticket.lane === "urgent" ? (runtime.urgent ?? runtime) : runtime;
    const reply = await serve(servedBy, request, { endpoint, params, trail, ticket });
    if (reply.body !== null && typeof reply.body !== "string" && ticket.lane === "waiting") {
      reply.body = holdingTicket(reply.body, request.signal(), () => admission.leave(ticket));
      isStreaming = true;
    }
    return reply;
  } finally {
    if (!isStreaming) admission.leave(ticket);
  }
}

async function serve(
  runtime: Runtime,
  request: ApiRequest,
  {
    endpoint,
    params,
    trail,
    ticket,
  }: { endpoint: Endpoint; params: Record<string, string>; trail: Trail; ticket: Ticket },
): Promise<ApiReply> {
  const actor = await admit(runtime, request, endpoint, trail);
  const id = params.id?.toLowerCase() ?? "";
  if (id && !isUuid(id)) throw notFound(endpoint.path.split("/")[1]?.replace(/s$/, "") ?? "resource");
  const query = readQuery(request, endpoint);
  const body = await readBody(request, endpoint, (bytes) => runtime.admission.hold(ticket, bytes));
  const reply: ApiReply = { status: endpoint.status ?? 200, headers: {}, body: null };
  const result = await endpoint.handle({ runtime, actor, id, params, body, query, request, reply });
  if (endpoint.answer) {
    reply.headers["content-type"] = "application/json";
    reply.body = JSON.stringify(result);
  } else if (endpoint.produces) {
    reply.headers["content-type"] ??= endpoint.produces;
    reply.body = result as ApiReply["body"];
  }
  return reply;
}

/** Never throws. */
export async function dispatch(runtime: Runtime, request: ApiRequest): Promise<ApiReply> {
  const trail: Trail = { id: randomUUID(), startedAt: performance.now() };
  const reply = await answer(runtime, request, trail).catch((error) => problemReply(error, trail));
  logRequest(trail, reply.status);
  reply.headers["x-request-id"] = trail.id;
  reply.headers["cache-control"] ??= "no-store";
  reply.headers["x-content-type-options"] = "nosniff";
  reply.headers["content-security-policy"] = "default-src 'none'; frame-ancestors 'none'";
  return reply;
}
