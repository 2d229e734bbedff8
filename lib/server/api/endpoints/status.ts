import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import type { Actor } from "@/lib/server/actors/actor";
import { lapseOf } from "@/lib/server/actors/standing";
import { checkHealth } from "@/lib/server/store/probe";
import type { Runtime } from "@/lib/server/store/runtime";
import { type Endpoint, endpoint, PEOPLE } from "../endpoint";

/** Also how soon the console learns that the database is away. */
const HEARTBEAT_MS = 5_000;
/** A burst of calls makes one refresh of the inbox, not one for each. */
const QUIET_MS = 250;

async function* changes(runtime: Runtime, actor: Actor, signal: AbortSignal): AsyncGenerator<string> {
  const subscription = runtime.notices.subscribe(["calls", "control"], signal);
  try {
    yield "retry: 1000\n\n";
    while (!subscription.isOver()) {
      const topics = await subscription.next(HEARTBEAT_MS);
      if (subscription.isOver() || (await lapseOf(runtime.db.prisma, actor))) return;
      yield topics.map((topic) => `data: ${topic}\n\n`).join("") || ":\n\n";
      if (!subscription.isOver()) await sleep(QUIET_MS);
    }
  } finally {
    subscription.close();
  }
}

export const statusEndpoints: Endpoint[] = [
  endpoint({
    method: "GET",
    path: "/events",
    summary: "Server-sent events that say only what to load again: `calls` or `control`",
    who: PEOPLE,
    produces: "text/event-stream",
    lane: () => "waiting",
    handle({ runtime, actor, request, reply }) {
      reply.headers["cache-control"] = "no-store, no-transform";
      reply.headers["x-accel-buffering"] = "no";
      return changes(runtime, actor, request.signal());
    },
  }),
  endpoint({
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
