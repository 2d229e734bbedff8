import { z } from "zod";
import { watchChanges } from "@/lib/server/calls/watch-changes";
import { checkHealth } from "@/lib/server/store/probe";
import { type Endpoint, endpoint, PEOPLE } from "../endpoint";

export const statusEndpoints: Endpoint[] = [
  endpoint({
    name: "streamEvents",
    method: "GET",
    path: "/events",
    summary: "Server-sent events that say only what to load again: `calls` or `control`",
    who: PEOPLE,
    produces: "text/event-stream",
    lane: () => "waiting",
    handle({ runtime, actor, request, reply }) {
      reply.headers["cache-control"] = "no-store, no-transform";
      reply.headers["x-accel-buffering"] = "no";
      return watchChanges(runtime, actor, request.signal());
    },
  }),
  endpoint({
    name: "getHealth",
    method: "GET",
    path: "/api/health",
    outsidePrefix: true,
    summary: "200 when the gate can store a decision",
    who: ["anyone"],
    answer: z.object({ status: z.literal("ok") }),
    lane: () => "urgent",
    async handle({ runtime }) {
      await checkHealth(runtime);
      return { status: "ok" as const };
    },
  }),
];
