import type { Actor } from "@/lib/server/actors/actor";
import { log } from "@/lib/server/log";
import { type Endpoint, fullPath } from "./endpoint";

/** What has become known about a request while it was answered. */
export interface Trail {
  id: string;
  startedAt: number;
  endpoint?: Endpoint;
  actor?: Actor;
  code?: string;
}

/** Names the route by its pattern: the path, the query and even the method are the caller's own text. */
export function logRequest({ id, startedAt, endpoint, actor, code }: Trail, status: number): void {
  const isChange = endpoint?.method !== "GET" && (actor?.type === "person" || actor?.type === "admin_key");
  const level = status >= 400 || isChange ? "info" : "debug";
  if (!log.isLevelEnabled(level)) return;
  const line = {
    request_id: id,
    route: endpoint ? `${endpoint.method} ${fullPath(endpoint)}` : null,
    status,
    code,
    ms: Math.round(performance.now() - startedAt),
    actor_type: actor?.type ?? "anonymous",
    actor_id: actor?.id ?? null,
  };
  log[level](line, "request");
}
