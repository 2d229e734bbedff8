import { afterEach, expect, test } from "vitest";
import { type Client, ok } from "../support/client";
import { policyWith, serveWorld } from "../support/serve-world";
import { MAIL, POLICY } from "../support/world";

const { server, world } = await serveWorld();
const replica = await server.addReplica();
afterEach(() => ok(server.admin.put("/policy", POLICY)));

const setSwitch = (engaged: boolean, scope?: object, by: Client = server.admin) =>
  by.put("/kill-switch", { engaged, scope, reason: "A drill" });

/** A session at work on the other replica, whose caches are warm when the stop comes. */
async function busySession(fields: object = {}, host: Client = world.app) {
  const session = await world.openSession(fields, host);
  const submit = (tool = "send_email", args: object = MAIL) =>
    session.agent.at(replica.url).post(`${session.path}/calls`, { tool, args });
  const pending = await ok(submit());
  const approved = await world.approve(await ok(submit()));
  const redeem = () => world.redeem(approved, {}, world.executor.at(replica.url));
  return { ...session, submit, pending, approved, redeem };
}

test.each([
  undefined,
  { agent: "support-bot" },
  { tool: "send_email" },
  { effect: "send" },
  { tenant: "tenant-a" },
  { principal: "user-1" },
])("a kill switch on %j stops its calls, also after it is released", async (scope) => {
  const busy = await busySession();
  const waiting = busy.agent.at(replica.url).get(`/calls/${busy.pending.id}?wait=30`);
  await ok(setSwitch(true, scope));
  expect((await ok(busy.submit())).decision).toBe("DENY_KILL_SWITCH");
  expect((await busy.redeem()).body.code).toBe("killed");
  expect(await ok(waiting)).toMatchObject({ status: "cancelled", cancel_cause: "killed" });
  await ok(setSwitch(false, scope));
  expect((await busy.redeem()).body.code).toBe("killed");
  expect((await world.decide(busy.pending, "approve")).status).toBe(409);
  expect((await ok(busy.submit())).status).toBe("pending");
});

test("a kill switch stops a principal whose id has spaces around it", async () => {
  const id = " user-9\u00a0";
  const busy = await busySession({ principal: { id } });
  await ok(setSwitch(true, { principal: id }));
  expect((await ok(busy.submit())).decision).toBe("DENY_KILL_SWITCH");
  await ok(setSwitch(false, { principal: id }));
  expect((await busy.redeem()).body.code).toBe("killed");
});

test("a reviewer may engage but not release, and other scopes go on", async () => {
  const busy = await busySession();
  const reviewer = await server.addPerson();
  const scope = { tenant: "tenant-b" };
  await ok(setSwitch(true, scope, reviewer));
  expect((await setSwitch(false, scope, reviewer)).status).toBe(403);
  await ok(busy.redeem());
});

test("no call that races a kill switch survives it", async () => {
  const busy = await busySession();
  const burst = () => Array.from({ length: 15 }, () => ok(busy.submit("read_email", {})));
  const early = burst();
  const stop = ok(setSwitch(true));
  const calls = await Promise.all([...early, ...burst()]);
  await stop;
  await ok(setSwitch(false));
  for (const call of calls) expect(["cancelled", "denied"]).toContain((await world.read(call)).status);
});

async function expectStopped(busy: Awaited<ReturnType<typeof busySession>>) {
  expect((await busy.submit("read_email", {})).body).toMatchObject({
    code: "session_ended",
    reason: "ended",
  });
  expect((await busy.redeem()).body.code).toBe("revoked");
  expect((await world.decide(busy.pending, "approve")).status).toBe(409);
}

test("an ended session stops, and so does its child", async () => {
  const parent = await busySession();
  const child = await busySession({ parent_id: parent.id });
  await ok(world.app.delete(parent.path));
  await expectStopped(parent);
  await expectStopped(child);
});

test("a revoked app key stops, with each session for which it was given a token", async () => {
  const key = await world.newKey({ kind: "app", agent: "support-bot" });
  const opened = await busySession({}, key.at(replica.url));
  await world.openSession({ external_id: "shared-thread" });
  const resumed = await busySession({ external_id: "shared-thread" }, key);
  await ok(server.admin.delete(`/keys/${key.id}`));
  const submit = { tool: "read_email", args: {} };
  expect((await key.at(replica.url).post(`${opened.path}/calls`, submit)).status).toBe(401);
  await expectStopped(opened);
  await expectStopped(resumed);
});

test("a revoked executor key redeems nothing", async () => {
  const key = await world.newKey({ kind: "executor", tools: ["send_email"] });
  const busy = await busySession();
  await ok(server.admin.delete(`/keys/${key.id}`));
  expect((await world.redeem(busy.approved, {}, key.at(replica.url))).status).toBe(401);
  await ok(busy.redeem());
});

test.each([
  ["DENY_TOOL", { ...POLICY, agents: { "support-bot": { tools: [] } } }],
  ["DENY_EGRESS", { ...POLICY, egress: { allow: [] } }],
  ["DENY_ARGS", policyWith({ send_email: { effect: "send", args: { required: ["cc"] } } })],
  ["REQUIRE_HUMAN_APPROVAL", policyWith({ send_email: { effect: "send", reviewers: { quorum: 2 } } })],
])("a tighter policy (%s) revokes an approval", async (decision, policy) => {
  const busy = await busySession();
  await ok(server.admin.put("/policy", policy));
  expect((await ok(busy.submit())).decision).toBe(decision);
  expect((await busy.redeem()).body.code).toBe("revoked");
});

test("a new policy revokes only what it would not have allowed", async () => {
  const busy = await busySession();
  const read = await ok(busy.submit("read_email", {}));
  await ok(server.admin.put("/policy", policyWith({ read_email: { effect: "read", approval: "always" } })));
  expect((await world.redeem(read)).body.code).toBe("revoked");
  await ok(busy.redeem());
});

test("tools taken from a resumed session are taken from its children", async () => {
  const parent = await world.openSession({ external_id: "narrowed" });
  const child = await busySession({ parent_id: parent.id });
  await world.openSession({ external_id: "narrowed", tools: ["read_email"] });
  expect((await ok(child.submit())).decision).toBe("DENY_TOOL");
  expect((await child.redeem()).body.code).toBe("revoked");
});
