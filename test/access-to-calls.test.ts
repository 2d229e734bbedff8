// Every endpoint that lets in a reviewer or a requester, asked about calls that are not theirs.
import { randomUUID } from "node:crypto";
import { describe, expect, test } from "vitest";
import { type Endpoint, fullPath } from "@/lib/server/api/endpoint";
import { ENDPOINTS } from "@/lib/server/api/endpoints";
import { ok } from "./support/client";
import { listen } from "./support/event-stream";
import { MARKER, makeSecretCalls, SECRET_POLICY } from "./support/secret-calls";
import { serveWorld } from "./support/serve-world";

const { server, dump } = await serveWorld(SECRET_POLICY);
const OUTSIDERS = {
  reviewer: await server.addPerson({ groups: ["support"] }),
  // A requester's groups count for nothing.
  requester: await server.addPerson({ role: "requester", groups: ["finance"] }),
};
const colleague = await server.addPerson({ groups: ["finance"] });

/** An endpoint gets each of these that its schema takes. One that takes none fails the test: add a sample for it. */
const queries = (id: string, word: string): object[] => [
  {},
  { status: "pending" },
  { status: "all" },
  { needs: "me" },
  { sort: "risk", cursor: id },
  { sort: "expires", status: "pending", cursor: id },
  { session_id: id },
  { call_id: id },
  { q: word },
  { tool: `${word}_tool` },
  { principal: `${word}-id`, status: "all" },
  { approved_by: colleague.person.id },
  { wait: "5" },
  ...["agent", "tool", "tenant", "principal"].flatMap((by) => [{ by }, { by, value: word }]),
  { by: "principal", value: `${word}-id` },
];
const bodies = (id: string, digest: string): object[] => [
  {},
  { decision: "approve", args_digest: digest },
  { decision: "deny", args_digest: digest },
  { args_digest: digest },
  { ids: [id] },
  { to: colleague.person.id },
];
/** These concern only the person who asks, or have tests of their own below and in need-to-know.test.ts. */
const isApart = ({ method, path }: Endpoint) =>
  (method !== "GET" && /^\/(me\/|passkeys\/|kill-switch$)/.test(path)) || path === "/events";

const routeOf = ({ method, path }: Endpoint) => `${method} ${path}`;
const openTo = (role: string) =>
  ENDPOINTS.filter(
    (one) =>
      !isApart(one) && one.who.some((who) => who === role || (who === "anyone" && one.method === "GET")),
  );

async function ask(person, endpoint: Endpoint, id: string, word: string, digest = "") {
  const { query, body, method } = endpoint;
  const known = Object.keys((query as { shape?: object })?.shape ?? {});
  const samples = body
    ? bodies(id, digest).filter((one) => body.safeParse(one).success)
    : queries(id, word).filter(
        (one) =>
          Object.keys(one).every((key) => known.includes(key)) && (query?.safeParse(one).success ?? true),
      );
  expect(samples, `a sample for ${routeOf(endpoint)}`).not.toEqual([]);
  const answers = samples.map(async (sample) => {
    const path = fullPath(endpoint).replace(/\{\w+\}/g, id);
    const response = await fetch(`${server.url}${path}?${new URLSearchParams(body ? {} : { ...sample })}`, {
      method,
      headers: { ...person.headers, "content-type": "application/json" },
      body: body && JSON.stringify(sample),
    });
    const text = (await response.text()).replace(/"request_id":"[^"]*"/, "").replaceAll(id, "ID");
    return `${response.status} ${text}`;
  });
  return Promise.all(answers);
}

const before = new Map();
for (const [role, person] of Object.entries(OUTSIDERS)) {
  for (const endpoint of openTo(role).filter(({ method }) => method === "GET"))
    before.set(role + routeOf(endpoint), await ask(person, endpoint, randomUUID(), "nothing"));
}
const { world, session, calls, grant } = await makeSecretCalls(server.admin, colleague);
await ok(
  server.admin.put("/kill-switch", { engaged: true, scope: { tenant: `${MARKER}-other` }, reason: MARKER }),
);
const ids = [session.id, grant.id, ...Object.values(calls).map(({ id }) => id)];

test("the marker is there for those who may read it", async () => {
  const auditor = await server.addPerson({ role: "auditor" });
  for (const path of [
    "/calls",
    "/sessions",
    "/grants",
    `/calls/${calls.byRule.id}/context`,
    `${session.path}/timeline`,
  ]) {
    for (const person of [server.admin, auditor, colleague])
      expect(JSON.stringify(await ok(person.get(path))), path).toContain(MARKER);
  }
  expect(calls.remembered.reasons).toMatchObject([{ code: "remembered" }]);
});

describe.each(Object.entries(OUTSIDERS))("a %s", (role, person) => {
  test.each(openTo(role).map((one) => [routeOf(one), one] as const))(
    "learns and changes nothing by %s",
    async (route, endpoint) => {
      const isRead = endpoint.method === "GET";
      const stored = isRead || (await dump());
      const missing = await ask(person, endpoint, randomUUID(), "nothing", calls.waiting.args_digest);
      if (isRead) expect(missing).toEqual(before.get(role + route));
      const takesId = endpoint.path.includes("{") || endpoint.body;
      for (const id of takesId ? ids : [session.id, calls.waiting.id]) {
        const answers = await ask(person, endpoint, id, MARKER, calls.waiting.args_digest);
        expect(answers.join()).not.toContain(MARKER);
        expect(answers).toEqual(missing);
      }
      if (endpoint.path.includes("{")) expect(missing[0]).toMatch(/^404 /);
      if (!isRead) expect(await dump()).toEqual(stored);
    },
  );
});

test("no stream tells of others' calls", async () => {
  expect(ENDPOINTS.filter(({ produces }) => produces === "text/event-stream").map(routeOf)).toEqual([
    "GET /events",
  ]);
  const streams = await Promise.all(Object.values(OUTSIDERS).map(listen));
  const insider = await listen(colleague);
  await ok(session.agent.delete(`/calls/${calls.own.id}`));
  await ok(world.decide(calls.waiting, "approve", {}, colleague));
  await ok(world.redeem(await world.read(calls.waiting)));
  await ok(world.executor.post(`/calls/${calls.waiting.id}/outcome`, { ok: true }));
  await ok(colleague.delete(`/grants/${grant.id}`));
  await session.submit("pay", {});
  await ok(world.app.delete(session.path));
  await insider.until("calls");
  // Events come in order, so this one shows that none came before it.
  await ok(server.admin.put("/kill-switch", { engaged: true, scope: { tenant: "none" } }));
  for (const stream of streams) expect(await stream.until("control")).toEqual(["control"]);
});
