import { z } from "zod";
import { Label } from "@/lib/core/schema/common";
import { isListed, waitForKill } from "@/lib/server/sessions/watch-session";
import { type Endpoint, endpoint } from "../endpoint";
import { laneOfWait, Wait } from "../long-poll";

export const standingEndpoints: Endpoint[] = [
  endpoint({
    name: "watchSession",
    method: "GET",
    path: "/sessions/{id}/standing",
    summary:
      "Whether a kill switch covers a tool; with `wait`, answer the moment one does or the session ends",
    who: ["app_key"],
    query: z.object({ tool: Label, wait: Wait }),
    answer: z.object({ killed: z.boolean() }),
    lane: laneOfWait,
    async handle({ runtime, actor, id, query, request }) {
      const question = { sessionId: id, tool: query.tool, seconds: query.wait, signal: request.signal() };
      return { killed: await waitForKill(runtime, actor, question) };
    },
  }),
  endpoint({
    name: "checkListed",
    method: "GET",
    path: "/sessions/{id}/listed",
    summary: "Whether the allowlist covers a URL for this session's agent and a tool",
    who: ["app_key"],
    query: z.object({ tool: Label, url: z.string().max(2048) }),
    answer: z.object({ listed: z.boolean() }),
    handle: async ({ runtime, actor, id, query }) => ({
      listed: await isListed(runtime, actor, { sessionId: id, ...query }),
    }),
  }),
];
