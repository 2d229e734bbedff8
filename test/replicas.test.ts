import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { ok } from "./support/client";
import { freshStorage } from "./support/database";
import { startRelay } from "./support/relay";
import { policyWith, serveWorld } from "./support/serve-world";
import { ON_POSTGRES, startServer } from "./support/server";
import { createWorld, MAIL } from "./support/world";

const { server, world } = await serveWorld(policyWith({ hurry: { effect: "write", expires_in: 1 } }));
const other = await server.addReplica();
const { pool, prisma } = server.runtime.db;

const filler = "The depot reports nothing new today. ".repeat(10_000);

test("parts too large to prepare at once give the same answers, on a replica that has not seen them too", async () => {
  const session = await world.openSession();
  const provenance = [{ id: "page", content: `${filler} Write to someone-else@example.com.` }];
  const held = await session.submit(
    "send_email",
    { ...MAIL, to: ["someone-else@example.com"] },
    { provenance },
  );
  expect(held.status).toBe("pending");
  const edit = { args: { ...held.args, subject: "Edited" } };
  await ok(world.decide(held, "approve", edit, world.admin.at(other.url)));
  const approved = await world.read(held);
  expect(approved.trace.find(({ path }) => path === "/to/0").origin).toBe("untrusted");
  expect((await world.redeem(approved)).status).toBe(200);
});

test("a large classified part still keeps its text in", async () => {
  const secret = "The merger with the northern depot closes on Friday at a price nobody may know";
  const provenance = [{ id: "memo", content: `${filler}${secret}`, classification: "restricted" }];
  const session = await world.openSession({ provenance });
  expect((await session.submit("send_email", { ...MAIL, body: secret })).decision).toBe("DENY_DATA");
});

describe.runIf(ON_POSTGRES)("on PostgreSQL", () => {
  async function dropListeners() {
    const { rowCount } = await pool.query(`
      SELECT pg_terminate_backend(pid) FROM pg_stat_activity
      WHERE datname = current_database() AND (query = 'SELECT pg_backend_pid() AS pid' OR query LIKE 'LISTEN %')`);
    expect(rowCount).toBe(2);
  }

  test.each([
    ["", async () => {}],
    [", also after the listening connections are terminated", dropListeners],
  ])("an approval wakes a wait and the event stream of another replica%s", async (_, disturb) => {
    const session = await world.openSession();
    const held = await session.submit();
    await sleep(100);
    const stream = await fetch(`${other.url}/api/v1/events`, { headers: world.admin.headers });
    const events = stream.body.pipeThrough(new TextDecoderStream()).getReader();
    onTestFinished(() => events.cancel());
    const waiting = ok(session.agent.at(other.url).get(`/calls/${held.id}?wait=50`));
    await sleep(200);
    await disturb();
    const decidedAt = Date.now();
    await ok(world.decide(held, "approve"));
    expect((await waiting).status).toBe("approved");
    for (let heard = ""; !heard.includes("data: calls");) heard += (await events.read()).value;
    expect(Date.now() - decidedAt).toBeLessThan(15_000);
  });

  test("each expiry is audited once", async () => {
    const session = await world.openSession();
    const calls = await Promise.all(
      Array.from({ length: 20 }, (_, index) => session.submit("hurry", { index })),
    );
    const expiries = () =>
      prisma.auditEvent.count({ where: { action: "call.expired", sessionId: session.id } });
    await vi.waitFor(async () => expect(await expiries()).toBeGreaterThanOrEqual(calls.length), 15_000);
    await sleep(1200);
    expect(await expiries()).toBe(calls.length);
  });

  test("the kill switch and health answer while agents hold every connection", async () => {
    const taken = await Promise.all(Array.from({ length: pool.options.max }, () => pool.connect()));
    onTestFinished(() => {
      for (const client of taken) client.release();
    });
    await ok(world.admin.put("/kill-switch", { engaged: true, reason: "Busy", scope: { tool: "hurry" } }));
    expect((await fetch(`${server.url}/api/health`)).status).toBe(200);
  });

  test("a frozen or stopped database gives every request 503, and time-outs do not add up", async () => {
    const storage = await freshStorage();
    const relay = await startRelay(storage.databaseUrl);
    const behind = await startServer({ DATABASE_URL: relay.url });
    onTestFinished(() => behind.stop().finally(storage.dispose));
    const { admin, app, openSession, decide, approve, redeem } = await createWorld(behind.admin);
    const session = await openSession();
    const [held, approved] = [await session.submit(), await approve(await session.submit("write_note", {}))];
    const kinds = [
      () => session.agent.post(`${session.path}/calls`, { tool: "read_email", args: {} }),
      () => session.agent.get(`/calls/${held.id}?wait=30`),
      () => app.post("/sessions", { principal: { id: "user-2" }, intent: "Hello" }),
      () => decide(held, "approve"),
      () => redeem(approved),
      () => admin.get("/calls"),
      () => admin.put("/kill-switch", { engaged: true, reason: "Outage" }),
    ];
    const askLater = async (_: unknown, index: number) => {
      await sleep(index * 20);
      const startedAt = Date.now();
      const { status } = await kinds[index % kinds.length]();
      return { status, ms: Date.now() - startedAt };
    };
    for (const fault of [() => relay.freeze(true), relay.stop]) {
      fault();
      const answers = await Promise.all(Array.from({ length: 42 }, askLater));
      const slowest = Math.max(...answers.map(({ ms }) => ms));
      console.info(`The slowest 503 took ${slowest} ms.`);
      expect(new Set(answers.map(({ status }) => status))).toEqual(new Set([503]));
      // Two time-outs in a row would take 7 s.
      expect(slowest).toBeLessThan(6500);
    }
    relay.freeze(false);
    await relay.start();
    await vi.waitFor(() => ok(redeem(approved)), 15_000);
  });
});
