import { createLocalJWKSet, jwtVerify } from "jose";
import { afterAll, beforeAll, expect, test } from "vitest";
import { ok } from "./support/client";
import { startServer, type TestServer } from "./support/server";
import { createWorld, MAIL, POLICY, type World } from "./support/world";

let server: TestServer;
let world: World;

beforeAll(async () => {
  server = await startServer();
  const tools = { ...POLICY.tools, hurry: { effect: "write", expires_in: 1 } };
  world = await createWorld(server.admin, {
    ...POLICY,
    tools,
    agents: { "support-bot": { tools: Object.keys(tools) } },
  });
});
afterAll(() => server.stop());

async function actionsOf(call: { id: string }) {
  const { data } = await ok(server.admin.get("/audit?limit=1000"));
  return data.filter((event) => event.resource.id === call.id).map((event) => event.action);
}

test("a held call is approved, redeemed once and completed, with an event for each step", async () => {
  const session = await world.openSession();
  const provenance = [{ id: "mail-1", content: "From: Customer@Example.com\nWhere is my order?" }];
  const held = await session.submit("send_email", MAIL, { provenance });
  expect(held).toMatchObject({
    decision: "REQUIRE_HUMAN_APPROVAL",
    status: "pending",
    confirmation_id: null,
  });
  expect((await world.read(held)).trace).toContainEqual({
    path: "/to/0",
    values: expect.anything(),
    origin: "untrusted",
    matches: [expect.objectContaining({ part_id: "mail-1", start: 6, end: 26 })],
  });

  const waiting = session.agent.get(`/calls/${held.id}?wait=60`);
  await ok(world.decide(held, "approve", { comment: "Fine." }));
  const approved = await ok(waiting);
  expect(approved).toMatchObject({ status: "approved", comment: "Fine." });

  const jwks = await (await fetch(`${server.url}/.well-known/jwks.json`)).json();
  const { payload } = await jwtVerify(approved.confirmation_id, createLocalJWKSet(jwks), {
    issuer: server.url,
  });
  expect(payload).toMatchObject({ call_id: held.id, session_id: session.id, args_digest: held.args_digest });

  expect(await ok(world.redeem(approved))).toMatchObject({
    call_id: held.id,
    args: MAIL,
    principal: { id: "user-1" },
  });
  expect((await world.redeem(approved)).body.code).toBe("already_used");
  expect((await world.app.post(`/calls/${held.id}/outcome`, { ok: true })).status).toBe(403);
  await ok(world.executor.post(`/calls/${held.id}/outcome`, { ok: true, summary: "Sent" }));
  expect(await world.read(held)).toMatchObject({
    status: "redeemed",
    confirmation_id: null,
    outcome: { ok: true },
  });
  expect(await actionsOf(held)).toEqual([
    "call.submitted",
    "call.approved",
    "confirmation.redeemed",
    "confirmation.refused",
    "call.completed",
  ]);
});

test("a read is allowed at once, and traced against the parts held at submit", async () => {
  const session = await world.openSession();
  const call = await session.submit("read_email", { id: "message-1234" });
  expect(call).toMatchObject({ decision: "ALLOW", status: "approved" });
  await ok(
    session.agent.post(`${session.path}/provenance`, { parts: [{ id: "late", content: "message-1234" }] }),
  );
  expect((await world.read(call)).trace).toEqual([{ path: "/id", origin: "model", matches: [] }]);
  await ok(world.redeem(call));
});

test("racing submits with one Idempotency-Key make one call", async () => {
  const { agent, path } = await world.openSession();
  const submit = (args: object, key: string) =>
    agent.post(`${path}/calls`, { tool: "send_email", args }, { "idempotency-key": key });
  const answers = await Promise.all(Array.from({ length: 10 }, () => submit(MAIL, "key-1")));
  expect(answers.map((answer) => answer.status).sort()).toEqual([...Array(9).fill(200), 201]);
  expect(new Set(answers.map((answer) => answer.body.id)).size).toBe(1);
  expect((await submit(MAIL, '"key-1"')).status).toBe(200);
  expect((await submit({ ...MAIL, body: "Other" }, "key-1")).status).toBe(422);
});

test("a withdrawn call cannot be approved, and a withdrawn approval cannot be redeemed", async () => {
  const session = await world.openSession();
  const pending = await session.submit();
  expect((await ok(session.agent.delete(`/calls/${pending.id}`))).status).toBe("cancelled");
  expect((await world.decide(pending, "approve")).status).toBe(409);
  const approved = await world.approve(await session.submit());
  await ok(session.agent.delete(`/calls/${approved.id}`));
  expect((await world.redeem(approved)).body.code).toBe("revoked");
});

test("a call that nobody answers expires, wakes its waiter and is audited", async () => {
  const session = await world.openSession();
  const call = await session.submit("hurry", {});
  expect(await ok(session.agent.get(`/calls/${call.id}?wait=60`))).toMatchObject({
    status: "expired",
    confirmation_id: null,
  });
  expect((await world.decide(call, "approve")).status).toBe(409);
  await expect.poll(() => actionsOf(call), { timeout: 10_000 }).toEqual(["call.submitted", "call.expired"]);
});

test("a session holds 100 pending calls, also when they race", async () => {
  const { agent, path } = await world.openSession();
  const answers = await Promise.all(
    Array.from({ length: 110 }, (_, n) => agent.post(`${path}/calls`, { tool: "write_note", args: { n } })),
  );
  expect(answers.filter((answer) => answer.status === 201)).toHaveLength(100);
  expect(answers.find((answer) => answer.status === 429)?.body.detail).toContain("100 pending");
});

test("parallel calls that each bring a part lose none of them", async () => {
  const session = await world.openSession();
  const parts = Array.from({ length: 20 }, (_, n) => ({ id: `part-${n}`, content: `text ${n}` }));
  await Promise.all(parts.map((part) => session.submit("read_email", {}, { provenance: [part] })));
  const context = await ok(server.admin.get(`/calls/${(await session.submit()).id}/context`));
  expect(context.parts.map((part) => part.id).sort()).toEqual(
    ["intent", ...parts.map((part) => part.id)].sort(),
  );
});
