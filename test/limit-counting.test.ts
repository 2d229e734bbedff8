// Runs on both databases.
// biome-ignore-all lint/suspicious/noThenProperty: `then` is a field of the policy
import * as fc from "fast-check";
import { afterEach, expect, test, vi } from "vitest";
import { storeSpentCalls } from "@/bench/stored-calls";
import { pruneCounters } from "@/lib/server/limits/counters";
import { ok } from "./support/client";
import { policyWith, serveWorld } from "./support/serve-world";

const BASE = policyWith({
  pay: { effect: "read" },
  bulk: { effect: "read" },
  brief: { effect: "read", redeem_within: 30 },
});
const { server, world } = await serveWorld(BASE);
const { pool, prisma } = server.runtime.db;
const admin = await world.newKey({ kind: "admin" });
const setLimit = (fields?: object) => {
  const limits = fields && [
    { id: "spend", tools: ["pay"], sum: "/amount", window: 86_400, max: 10, then: "deny", ...fields },
  ];
  return ok(admin.put("/policy", { ...BASE, limits }));
};
const newSession = () =>
  world.openSession({ principal: { id: crypto.randomUUID() }, ttl_seconds: 30 * 86_400 });
const setClock = (now: number) => vi.useFakeTimers({ toFake: ["Date"], now });
/** What the limit holds already, as the refusal of a huge amount states it. */
const totalFor = async (session, tool = "pay") => {
  const { reasons } = await session.submit(tool, { amount: 1e9 });
  return Number(/would make ([\d,]+)/.exec(reasons[0].message)[1].replaceAll(",", "")) - 1e9;
};
afterEach(() => void vi.useRealTimers());

test("a new limit counts the calls before it exactly, and the kill switch is answered meanwhile", async () => {
  const session = await newSession();
  await storeSpentCalls((sql) => pool.query(sql), (await session.submit("bulk", { amount: 2 })).id, 10_000);
  await setLimit({ tools: ["bulk"] });
  const answered = [];
  // On a slow machine the first submit may give up waiting for the count.
  const total = totalFor(session, "bulk")
    .catch(() => totalFor(session, "bulk"))
    .finally(() => answered.push("submit"));
  for (const engaged of [true, false, true, false])
    await ok(admin.put("/kill-switch", { engaged, scope: { agent: "another" } }));
  answered.push("kill switch");
  expect(await total).toBe(20_002);
  expect(answered).toEqual(["kill switch", "submit"]);
  await pool.query("DELETE FROM calls WHERE tool = 'bulk'");
});

test("a limit's total is that of the calls in its window, whenever it was added and however the clock moves", async () => {
  const seconds = fc.constantFrom(0, 0.001, 1, 1.024, 59, 66, 4000, 4200, 86_399, 300_000, -5, -5000);
  const move = fc.record({
    seconds,
    amount: fc.nat(9),
    act: fc.constantFrom("redeem", "redeem", "withdraw", "drop", "prune"),
  });
  const window = fc.constantFrom(1, 60, 4200, 86_400, 600_000);
  const property = fc.property(
    window,
    fc.array(move, { minLength: 5, maxLength: 7 }),
    async (window, moves) => {
      let now = Date.parse("2031-01-01T00:00:00Z");
      setClock(now);
      const session = await newSession();
      const spent = [];
      await setLimit({ window, max: 1e6 });
      for (const { seconds, amount, act } of moves) {
        now += Math.round(seconds * 1000);
        setClock(now);
        if (act === "drop") await setLimit();
        const call = await session.submit("pay", { amount });
        await ok(act === "withdraw" ? session.agent.delete(`/calls/${call.id}`) : world.redeem(call));
        if (act !== "withdraw") spent.push({ at: now, amount });
        if (act === "drop") await setLimit({ window, max: 1e6 });
        if (act === "prune") await pruneCounters(server.runtime);
        const inWindow = spent.filter(({ at }) => at > now - window * 1000);
        expect(await totalFor(session)).toBe(inWindow.reduce((sum, { amount }) => sum + amount, 0));
      }
    },
  );
  await fc.assert(property, { seed: 11, numRuns: 8 });
});

test("a call that expired unredeemed makes room at once", async () => {
  await setLimit({ tools: ["brief"] });
  const session = await newSession();
  await session.submit("brief", { amount: 10 });
  expect((await session.submit("brief", { amount: 1 })).decision).toBe("DENY_POLICY");
  setClock(Date.now() + 31_000);
  expect((await session.submit("brief", { amount: 10 })).decision).toBe("ALLOW");
});

test.each([
  ["new", undefined],
  ["lowered", { max: 100 }],
])("a %s limit lets only the first of the open calls run", async (_, before) => {
  await setLimit(before);
  const session = await newSession();
  const calls = [];
  for (const amount of [4, 4, 4]) calls.push(await session.submit("pay", { amount }));
  await setLimit({});
  const statuses = [];
  for (const call of calls.toReversed()) statuses.unshift((await world.redeem(call)).status);
  expect(statuses).toEqual([200, 200, 403]);
});

test("a call keeps its place in a limit when the clock steps back", async () => {
  await setLimit({ max: 100 });
  const session = await newSession();
  const first = await session.submit("pay", { amount: 8 });
  setClock(Date.now() - 5000);
  const second = await session.submit("pay", { amount: 8 });
  await setLimit({});
  expect([(await world.redeem(second)).status, (await world.redeem(first)).status]).toEqual([403, 200]);
});

test("nothing is kept for a limit that is gone", async () => {
  await setLimit();
  await pruneCounters(server.runtime);
  const counts = [prisma.limitCounter.count(), prisma.limitEntry.count(), prisma.limitTotal.count()];
  expect(await Promise.all(counts)).toEqual([0, 0, 0]);
});
