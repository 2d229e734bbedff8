import { randomUUID } from "node:crypto";
import autocannon from "autocannon";
import type { World } from "@/test/support/world";
import { makeText } from "./texts";

export interface Load {
  rate: number;
  p99: number;
}

export type Target = Pick<autocannon.Options, "url" | "headers" | "body" | "requests" | "amount">;

const CONNECTIONS = 32;

/** Fails on any answer but a success, so that a fast refusal never counts as speed. */
export async function load(target: Target, seconds: number): Promise<Load> {
  const options = {
    method: "POST",
    connections: CONNECTIONS,
    duration: seconds,
    sampleInt: 100,
    ...target,
  } as const;
  const result = await autocannon(options);
  if (result.non2xx + result.errors > 0) {
    throw new Error(
      `${target.url} failed: ${JSON.stringify(result.statusCodeStats)}, ${result.errors} errors`,
    );
  }
  return { rate: result["2xx"] / result.duration, p99: result.latency.p99 };
}

const schema = { type: "object", required: ["query"], properties: { query: { type: "string" } } };

export const LOAD_POLICY = {
  tools: {
    search: { effect: "read", args: schema },
    traced: { effect: "read", args: schema },
    limited: { effect: "read", args: schema },
    post: { effect: "write", args: schema },
  },
  agents: { bot: { tools: ["search", "traced", "limited", "post"] } },
  // biome-ignore lint/suspicious/noThenProperty: a field of the policy
  rules: [{ id: "origin", tools: ["traced"], when: 'origins["/query"] == "trusted"', then: "deny" }],
  // biome-ignore lint/suspicious/noThenProperty: a field of the policy
  limits: [{ id: "hourly", tools: ["limited"], window: 3600, max: 1e6, then: "deny" }],
};

export function callOf(tool: string, bytes: number): { tool: string; args: { query: string } } {
  return { tool, args: { query: makeText("English prose", bytes, bytes) } };
}

export type LoadSession = Awaited<ReturnType<World["openSession"]>>;

/** With 16 KB of context, and a principal of its own. */
export function openLoadSession(world: World): Promise<LoadSession> {
  const provenance = [1, 2, 3, 4].map((seed) => ({
    id: `page-${seed}`,
    content: makeText("English prose", 4096, seed),
  }));
  return world.openSession({ provenance, principal: { id: randomUUID() } });
}

/** Submits one call again and again, going round the sessions. */
export function submitting(url: string, sessions: LoadSession[], call: object): Target {
  const body = JSON.stringify(call);
  const requests = sessions.map(({ path, agent }) => ({
    path: `/api/v1${path}/calls`,
    headers: agent.headers,
    body,
  }));
  return { url, requests };
}
