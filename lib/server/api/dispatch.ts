import { randomUUID } from "node:crypto";
import { RegExpRouter } from "hono/router/reg-exp-router";
import { validate as isUuid } from "uuid";
import { AppError, notFound } from "@/lib/core/errors";
import { hasMarks, NUMBERS_HEADER, withoutMarks } from "@/lib/core/json/exact-json";
import { noteFailure } from "@/lib/server/store/probe";
import type { Runtime } from "@/lib/server/store/runtime";
import { admit } from "./access";
import { admissionOf, type Ticket } from "./admission";
import { API_PREFIX, type Endpoint, fullPath } from "./endpoint";
import { ENDPOINTS } from "./endpoints";
import type { ApiReply, ApiRequest } from "./http";
import { logRequest, type Trail } from "./log-request";
import { problemReply } from "./problem";
import { readBody, readQuery } from "./read-request";

/** Whole paths are found in the map, and those with a parameter by the router. */
const byPath = new Map<string, Endpoint[]>();
const router = new RegExpRouter<Endpoint>();
for (const endpoint of ENDPOINTS) {
  const path = fullPath(endpoint);
  if (path.includes("{")) router.add("ALL", path.replace(/\{(\w+)\}/g, ":$1"), endpoint);
  else byPath.set(path, [...(byPath.get(path) ?? []), endpoint]);
}

const OUTSIDE_PREFIX = new Set(
  ENDPOINTS.flatMap((endpoint) => (endpoint.outsidePrefix ? [endpoint.path] : [])),
);

export function isApiPath(path: string): boolean {
  return path.startsWith(`${API_PREFIX}/`) || OUTSIDE_PREFIX.has(path);
}

function route({ method, path }: ApiRequest): [Endpoint, Record<string, string>] {
  const [matches, values = []] = router.match("ALL", path);
  const offered = byPath.get(path) ?? matches.map(([endpoint]) => endpoint);
  if (offered.length === 0) throw notFound("endpoint");
  const found = offered.find((endpoint) => endpoint.method === (method === "HEAD" ? "GET" : method));
  if (!found) {
    const methods = offered.map((endpoint) => endpoint.method).join(", ");
    throw new AppError("method_not_allowed", `This address takes ${methods}.`);
  }
  const places = Object.entries(matches.find(([endpoint]) => endpoint === found)?.[1] ?? {});
  return [found, Object.fromEntries(places.map(([name, place]) => [name, values[Number(place)] ?? ""]))];
}

/** A stream keeps its place until it ends, or its client leaves, perhaps before reading any of it. */
function holdingTicket(
  stream: AsyncIterable<string>,
  left: AbortSignal,
  release: () => void,
): AsyncIterable<string> {
  if (left.aborted) release();
  left.addEventListener("abort", release);
  return (async function* (): AsyncGenerator<string> {
    try {
      yield* stream;
    } finally {
      release();
    }
  })();
}

async function answer(runtime: Runtime, request: ApiRequest, trail: Trail): Promise<ApiReply> {
  const [endpoint, params] = route(request);
  trail.endpoint = endpoint;
  const admission = admissionOf(runtime);
  const ticket = admission.ticketFor(endpoint.lane?.(request) ?? "working");
  let isStreaming = false;
  try {
    admission.enter(ticket);
    const servedBy = ticket.lane === "urgent" ? (runtime.urgent ?? runtime) : runtime;
    const reply = await serve(servedBy, request, { endpoint, params, trail, ticket });
    if (reply.body !== null && typeof reply.body !== "string" && ticket.lane === "waiting") {
      reply.body = holdingTicket(reply.body, request.signal(), () => admission.leave(ticket));
      isStreaming = true;
    }
    return reply;
  } catch (error) {
    // Health would otherwise renew its own failure for as long as anyone asked.
    if (trail.actor) noteFailure(runtime, error);
    throw error;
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
  const admission = admissionOf(runtime);
  admission.charge(ticket, actor);
  const id = params.id?.toLowerCase() ?? "";
  if (id && !isUuid(id)) throw notFound(endpoint.path.split("/")[1]?.replace(/s$/, "") ?? "resource");
  const query = readQuery(request, endpoint);
  const body = await readBody(request, endpoint, (read) => admission.receive(ticket, read));
  const reply: ApiReply = { status: endpoint.status ?? 200, headers: {}, body: null };
  const result = await endpoint.handle({ runtime, actor, id, params, body, query, request, reply });
  if (endpoint.answer) {
    reply.headers["content-type"] = "application/json";
    const json = JSON.stringify(result);
    if (hasMarks(json)) reply.headers[NUMBERS_HEADER] = "exact";
    reply.body = reply.headers[NUMBERS_HEADER] ? withoutMarks(json) : json;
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
