import { expect, test } from "vitest";
import { ok } from "./support/client";
import { policyWith, serveWorld } from "./support/serve-world";
import { MAIL } from "./support/world";

const policy = policyWith({
  pinned: { effect: "read", definition: "abc" },
  owned: { effect: "read", resource: "true" },
});
const { world } = await serveWorld(policy);
const submit = (session, body: object, key = crypto.randomUUID()) =>
  ok(
    world.app.post(
      `${session.path}/calls`,
      { tool: "read_email", args: {}, ...body },
      { "idempotency-key": key },
    ),
  );

test.each([{}, { from: "a@example.com" }])(
  "a submit of %j redeems once, and only its own retry is told to run",
  async (args) => {
    const session = await world.openSession();
    const attempt = (redeem: string) => submit(session, { args, redeem }, "call-1");
    expect(await attempt("mine")).toMatchObject({
      status: "redeemed",
      confirmation_id: null,
      redemption: { args },
    });
    expect((await attempt("mine")).redemption).toBeDefined();
    expect((await attempt("another process")).redemption).toBeUndefined();
    await ok(world.app.delete(session.path));
    expect((await attempt("mine")).redemption).toBeUndefined();
  },
);

test("it redeems nothing that is held, denied or needs a resource, and nothing for a token", async () => {
  const session = await world.openSession();
  for (const body of [{ tool: "send_email", args: MAIL }, { tool: "unknown" }, { tool: "owned" }]) {
    const call = await submit(session, { ...body, redeem: "x" });
    expect([call.redemption, call.redeemed_at]).toEqual([undefined, null]);
  }
  expect(
    (await session.agent.post(`${session.path}/calls`, { tool: "read_email", args: {}, redeem: "x" })).status,
  ).toBe(403);
});

test("outcomes are stored together, apart from those that are refused", async () => {
  const session = await world.openSession();
  const [ran, unspent] = [await submit(session, { redeem: "x" }), await submit(session, {})];
  const outcomes = [ran, unspent].map(({ id }) => ({ call_id: id, ok: true }));
  expect((await ok(world.app.post("/outcomes", { outcomes }))).refused).toMatchObject([
    { call_id: unspent.id },
  ]);
  expect([(await world.read(ran)).outcome, (await world.read(unspent)).outcome]).toEqual([
    { ok: true },
    null,
  ]);
});

test("a changed definition holds even a read", async () => {
  const session = await world.openSession();
  const statusOf = async (tool: string, definition: object) =>
    (await submit(session, { tool, definition })).status;
  expect(await statusOf("pinned", { digest: "abc", changed: true })).toBe("approved");
  expect(await statusOf("pinned", { digest: "xyz" })).toBe("pending");
  expect(await statusOf("read_email", { digest: "xyz", changed: true })).toBe("pending");
});

test("a thread opens one turn for each intent_id, and takes new tools only when asked", async () => {
  const open = (intent_id: string, more = {}) =>
    world.openSession({ external_id: "thread", intent: intent_id, intent_id, ...more });
  for (const id of ["m1", "m1", "m2", "m1"]) await open(id, { tools: ["read_email"] });
  const session = await open("m2");
  const { parts, turn } = await ok(world.admin.get(`/calls/${(await submit(session, {})).id}/context`));
  expect([turn, parts.map((part) => part.content), session.tools]).toEqual([2, ["m1", "m2"], ["read_email"]]);
  await open("m2", { refresh_tools: true });
  expect((await submit(session, { tool: "pinned" })).decision).toBe("ALLOW");
});
