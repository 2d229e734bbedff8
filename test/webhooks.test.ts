import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { Webhook } from "standardwebhooks";
import { expect, onTestFinished, test, vi } from "vitest";
import { WebhookEvent } from "@/lib/core/schema/notify";
import { ok } from "./support/client";
import { policyWith, serveWorld } from "./support/serve-world";
import { MAIL } from "./support/world";

const { server, world, dump } = await serveWorld(
  policyWith({
    hurry: { effect: "write", approval: "always", expires_in: 1 },
    refund: {
      effect: "write",
      approval: "always",
      reviewers: { group: "support", escalate: { after: 1, group: "leads" } },
    },
  }),
);
await server.addReplica();
const { admin } = server;
const { pool } = server.runtime.db;

const until = (check: () => unknown) => vi.waitFor(check, { timeout: 10_000, interval: 20 });
const hold = async (tool = "send_email") => (await world.openSession()).submit(tool);

/** A subscribed receiver on loopback. Each of `answers` takes one request; the rest get 200. */
async function receiver(events: string[], ...answers: ((response: ServerResponse) => unknown)[]) {
  const seen = [];
  const http = createServer(async (request, response) => {
    const headers = request.headers as Record<string, string>;
    const event = new Webhook(hook.secret).verify(await text(request), headers) as object;
    seen.push({ ...event, id: headers["webhook-id"], path: request.url, at: Date.now() });
    (answers.shift() ?? (() => response.end()))(response);
  }).listen(0, "127.0.0.1");
  await once(http, "listening");
  const url = `http://127.0.0.1:${(http.address() as AddressInfo).port}/in?key=receivers-own`;
  const hook = await ok(admin.post("/notifications/webhooks", { url, events }));
  const path = `/notifications/webhooks/${hook.id}`;
  onTestFinished(async () => {
    await ok(admin.delete(path));
    http.close().closeAllConnections();
  });
  const state = async () => (await ok(admin.get("/notifications"))).webhooks.find(({ id }) => id === hook.id);
  const drained = () => until(async () => expect((await state()).queued).toBe(0));
  return { secret: hook.secret, path, seen, state, drained };
}

test("with no target, nothing is queued and Slack is not connected", async () => {
  await hold();
  expect((await dump()).deliveries).toEqual([]);
  expect((await ok(admin.get("/notifications"))).slack).toMatchObject({ source: null, mode: null });
  expect((await admin.post("/notifications/slack/test")).status).toBe(409);
  expect((await admin.put("/notifications/slack", { default_channel: "#approvals" })).status).toBe(422);
  expect((await dump()).notify_targets).toEqual([]);
});

test("a held call's life arrives signed, in order, once, and with no content", async () => {
  const hook = await receiver(WebhookEvent.options);
  const session = await world.openSession({ intent: "MARKER" });
  await ok(world.redeem(await session.submit("read_email", {})));
  await session.submit("MARKER", {});
  const call = await session.submit("send_email", { ...MAIL, body: "MARKER" }, { rationale: "MARKER" });
  await ok(world.decide(call, "approve", { comment: "MARKER" }));
  await ok(world.redeem(await world.read(call)));
  await hook.drained();
  const names = {
    call_id: call.id,
    session_id: session.id,
    thread: null,
    unused: false,
    agent: "support-bot",
    tool: "send_email",
  };
  const data = (status) => ({ ...names, status, cancel_cause: null, review_url: call.review_url });
  expect(hook.seen.map((event) => [event.type, event.data])).toEqual([
    ["call.held", data("pending")],
    ["call.decided", data("approved")],
    ["call.redeemed", data("redeemed")],
  ]);
  expect(JSON.stringify([await hook.state(), await dump()])).not.toContain(hook.secret.slice(6));
  expect(String((await dump()).audit_events)).not.toContain("receivers-own");
});

test("denial, expiry and a kill switch all count as decided", async () => {
  await pool.query("UPDATE calls SET status = 'denied' WHERE status = 'pending'");
  const hook = await receiver(["call.decided", "kill_switch.engaged", "kill_switch.released"]);
  const [denied, killed, expired] = [await hold(), await hold(), await hold("hurry")];
  await ok(world.decide(denied, "deny"));
  const scope = { tool: "send_email" };
  for (const engaged of [true, false])
    await ok(admin.put("/kill-switch", { engaged, scope, reason: "MARKER" }));
  await until(() => expect(hook.seen).toHaveLength(5));
  const dataOf = (call) => hook.seen.find(({ data }) => data.call_id === call.id).data;
  expect([denied, killed, expired].map(dataOf)).toMatchObject([
    { status: "denied" },
    { status: "cancelled", cancel_cause: "killed" },
    { status: "expired" },
  ]);
  expect(hook.seen.filter(({ data }) => data.scope).map(({ type, data }) => [type, data])).toEqual([
    ["kill_switch.engaged", { scope }],
    ["kill_switch.released", { scope }],
  ]);
  await hook.drained();
  expect(String((await dump()).delivery_log)).not.toContain("MARKER");
});

test("a retry keeps its id, waits for Retry-After and holds back the call's later events", async () => {
  const busy = (response) => response.writeHead(503, { "retry-after": "2" }).end();
  const hook = await receiver(["call.held", "call.decided"], busy);
  await ok(world.decide(await hold(), "deny"));
  await until(async () => expect((await hook.state()).last_error).toContain("503"));
  await hook.drained();
  const [first, again] = hook.seen;
  expect(hook.seen.map(({ type }) => type)).toEqual(["call.held", "call.held", "call.decided"]);
  expect(again.id).toBe(first.id);
  expect(again.at - first.at).toBeGreaterThanOrEqual(1990);
  expect((await hook.state()).last_error).toBeNull();
});

test("a receiver that hangs delays neither a decision nor another receiver, and each event is sent once", async () => {
  const stuck = await receiver(["call.held"], () => {});
  const quick = await receiver(["call.held"]);
  const first = await hold();
  await until(() => expect(stuck.seen).toHaveLength(1));
  await ok(world.decide(first, "approve"));
  const calls = [first, ...(await Promise.all(Array.from({ length: 24 }, () => hold())))];
  await quick.drained();
  expect(quick.seen.map(({ data }) => data.call_id).sort()).toEqual(calls.map(({ id }) => id).sort());
  expect((await stuck.state()).queued).toBe(25);
});

test("410 turns a webhook off, and once it is on again it gets the calls that still wait", async () => {
  const hook = await receiver(
    ["call.held"],
    (response) => response.end(),
    (response) => response.writeHead(410).end(),
  );
  await hold();
  await hook.drained();
  const refused = await hold();
  await hook.drained();
  const [missed, closed] = [await hold(), await hold()];
  await ok(world.decide(closed, "deny"));
  expect(await hook.state()).toMatchObject({
    disabled: true,
    queued: 0,
    last_error: expect.stringContaining("410"),
  });
  const [failed] = (await ok(admin.get("/notifications/deliveries?status=failed"))).data;
  expect(failed).toMatchObject({ call_id: refused.id, event: "call.held" });
  expect((await admin.post("/notifications/deliveries/retry", { id: failed.id })).status).toBe(409);
  await ok(admin.send("PATCH", hook.path, { disabled: false }));
  await hook.drained();
  const later = hook.seen.slice(2);
  expect(later.map(({ data }) => data.call_id).sort()).toEqual([refused.id, missed.id]);
  expect(later.map(({ id }) => id)).toContain(hook.seen[1].id);
});

test("an escalation names its group", async () => {
  const hook = await receiver(["call.escalated"]);
  const call = await hold("refund");
  await until(() => expect(hook.seen).toHaveLength(1));
  expect(hook.seen[0].data).toMatchObject({ call_id: call.id, status: "pending", group: "leads" });
});

test("after a day of failures a delivery is given up, visibly", async () => {
  const fail = (response) => response.writeHead(500).end();
  const hook = await receiver(["call.held"], fail, fail, fail);
  await hold();
  await pool.query("UPDATE deliveries SET at = at - interval '25 hours'");
  await hook.drained();
  expect((await hook.state()).last_error).toMatch(/HTTP 500.*Gave up/);
});

test("a lease left by a dead replica is taken over once it lapses", async () => {
  const hook = await receiver(["call.held"]);
  const { rows } = await pool.query(
    "UPDATE notify_targets SET lease_id = gen_random_uuid(), busy_until = now() + interval '0.5 s' RETURNING busy_until",
  );
  await hold();
  await hook.drained();
  expect(hook.seen).toHaveLength(1);
  expect(hook.seen[0].at).toBeGreaterThanOrEqual(rows[0].busy_until.getTime());
});

test("the test button follows no redirect", async () => {
  const hook = await receiver(["call.held"], (response) =>
    response.writeHead(307, { location: "/moved" }).end(),
  );
  expect((await ok(admin.post(`${hook.path}/test`))).error).toContain("redirects are not followed");
  expect(await ok(admin.post(`${hook.path}/test`))).toEqual({ ok: true, error: null });
  expect(hook.seen.map(({ type, path }) => `${type} ${path}`)).toEqual(
    Array(2).fill("webhook.test /in?key=receivers-own"),
  );
});

test.each([
  [{ url: "ftp://127.0.0.1/" }, "/url"],
  [{ url: "http://user:password@127.0.0.1/" }, "/url"],
  [{ url: "not a URL" }, "/url"],
  [{ events: [] }, "/events"],
  [{ events: ["call.made"] }, "/events/0"],
])("%j is refused at %s", async (fields, path) => {
  const answer = await admin.post("/notifications/webhooks", {
    url: server.url,
    events: ["call.held"],
    ...fields,
  });
  expect(answer.body.errors).toMatchObject([{ path }]);
  expect((await ok(admin.get("/notifications"))).webhooks).toEqual([]);
});

test("a receiver that heard of an approval hears that it was taken back", async () => {
  const { seen, drained } = await receiver(["call.decided"]);
  const call = await world.approve(await hold());
  await ok(admin.delete(`/calls/${call.id}/approval`));
  await drained();
  expect(seen.filter(({ data }) => data.call_id === call.id).map(({ data }) => data.status)).toEqual([
    "approved",
    "pending",
  ]);
});
