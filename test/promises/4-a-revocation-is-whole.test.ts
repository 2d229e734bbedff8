import { expect, onTestFinished, test, vi } from "vitest";
import { storeLiveSessions } from "@/bench/stored-calls";
import { Client, ok } from "../support/client";
import { serveWorld } from "../support/serve-world";

const { server, world } = await serveWorld();
const READ = { tool: "read_email", args: {} };
const appKey = () => world.newKey({ kind: "app", agent: "support-bot" });
const rotate = async ({ id }) => {
  const successor = await ok(world.admin.post(`/keys/${id}/rotate`, { overlap_seconds: 600 }));
  return Object.assign(Client.bearer(server.url, successor.key), { id: successor.id });
};

test("a revoked successor ends the sessions that it took over, and the old key can open new ones", async () => {
  const old = await appKey();
  const before = await world.openSession({}, old);
  await ok(world.admin.delete(`/keys/${(await rotate(old)).id}`));
  expect((await before.agent.post(`${before.path}/calls`, READ)).body.code).toBe("session_ended");
  expect((await (await world.openSession({}, old)).submit("read_email", {})).decision).toBe("ALLOW");
});

test("a revocation during a clock jump still holds once the clock is put right", async () => {
  const key = await appKey();
  const admin = await world.newKey({ kind: "admin" });
  const session = await world.openSession({ ttl_seconds: 3600 }, key);
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 7_200_000 });
  onTestFinished(() => void vi.useRealTimers());
  await ok(admin.delete(`/keys/${key.id}`));
  vi.useRealTimers();
  expect((await session.agent.post(`${session.path}/calls`, READ)).body.code).toBe("session_ended");
});

test("a revocation that is cut off has ended every session of the key", async () => {
  const old = await appKey();
  const first = await world.openSession({}, old);
  await storeLiveSessions((sql) => server.runtime.db.pool.query(sql), { session: first.id }, 2100);
  const last = await world.openSession({}, old);
  const child = await world.openSession({ parent_id: last.id });
  const sessions = [first, last, child];
  const calls = await Promise.all(sessions.map((session) => session.submit("read_email", {})));
  const spared = await world.openSession({}, await rotate(old));

  // As after a crash, nothing that would follow the first commit reaches the sessions.
  await server.runtime.db.pool.query(`
    CREATE FUNCTION crash() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE connection_failure; END';
    CREATE TRIGGER crash BEFORE UPDATE OF ended_at ON sessions FOR EACH ROW EXECUTE FUNCTION crash()`);
  await world.admin.delete(`/keys/${old.id}`);
  expect((await old.get("/calls")).status).toBe(401);
  const { url, runtime } = await server.restart();

  for (const { agent, path } of sessions)
    expect((await agent.at(url).post(`${path}/calls`, READ)).body.code).toBe("session_ended");
  for (const call of calls)
    expect((await world.redeem(call, {}, world.executor.at(url))).body.code).toBe("revoked");
  expect((await ok(spared.agent.at(url).post(`${spared.path}/calls`, READ))).decision).toBe("ALLOW");
  await runtime.db.pool.query("DROP FUNCTION crash CASCADE");
  const statusOf = async ({ id }) => (await ok(world.admin.at(url).get(`/calls/${id}`))).status;
  await vi.waitFor(async () => expect(await statusOf(calls[1])).toBe("cancelled"), 30_000);
});
