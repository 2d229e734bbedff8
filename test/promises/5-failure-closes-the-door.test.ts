import { expect, test, vi } from "vitest";
import { ok } from "../support/client";
import { policyWith, serveWorld } from "../support/serve-world";
import { ON_POSTGRES } from "../support/server";

const { server, world, dump } = await serveWorld(policyWith({ hurry: { effect: "write", expires_in: 1 } }));
const session = await world.openSession();
const REFUSED = { status: "denied", confirmation_id: null };

test.each(["delete_all", "READ_EMAIL", "read_email ", "constructor", "__proto__"])(
  "the unknown tool %j is denied",
  async (tool) => {
    const call = await session.submit(tool, {});
    expect(call).toMatchObject({ ...REFUSED, decision: "DENY_TOOL" });
    expect((await world.decide(call, "approve")).status).toBe(409);
  },
);

test("an agent that the policy does not name has no tools", async () => {
  const stranger = await world.openSession({}, await world.newKey({ kind: "app", agent: "other" }));
  expect(await stranger.submit("read_email", {})).toMatchObject(REFUSED);
});

test("a check that throws denies the call", async () => {
  const { policy } = await server.runtime.control.fresh();
  const broken = vi.spyOn(policy.allowlist, "find").mockImplementation(() => {
    throw new Error("broken");
  });
  const call = await session.submit().finally(() => broken.mockRestore());
  expect(call).toMatchObject({ ...REFUSED, decision: "DENY_POLICY" });
});

/** Makes the store keep every request waiting, until the returned function is called. */
async function stall() {
  const { pool } = server.runtime.db;
  const patience = pool.options.connectionTimeoutMillis;
  const holder = await pool.connect();
  await holder.query("BEGIN; SELECT open_step('changes', NULL, NULL)");
  if (!ON_POSTGRES) pool.options.connectionTimeoutMillis = 300;
  return async () => {
    pool.options.connectionTimeoutMillis = patience;
    await holder.query("ROLLBACK");
    holder.release();
  };
}

test("a store that does not answer gives 503 and allows nothing", async () => {
  const pending = await session.submit();
  const allowed = await session.submit("read_email", {});
  const before = await dump();
  const resume = await stall();
  const answers = await Promise.all([
    session.agent.post(`${session.path}/calls`, { tool: "read_email", args: {} }),
    world.decide(pending, "approve"),
    world.redeem(allowed),
  ]).finally(resume);
  expect(answers).toMatchObject(answers.map(() => ({ status: 503, body: { code: "unavailable" } })));
  expect(await dump()).toEqual(before);
  await ok(world.redeem(allowed));
});

test("a reviewer who never answers allows nothing", async () => {
  const call = await session.submit("hurry", {});
  const ended = await ok(session.agent.get(`/calls/${call.id}?wait=10`));
  expect(ended).toMatchObject({ status: "expired", confirmation_id: null });
  expect((await world.decide(call, "approve")).status).toBe(409);
});
