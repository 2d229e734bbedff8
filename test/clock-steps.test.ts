import { v7 as uuid } from "uuid";
import { afterEach, expect, test, vi } from "vitest";
import { sealEvents } from "@/lib/server/audit/seal-events";
import { readMigrations } from "@/lib/server/db/migrate";
import { ok } from "./support/client";
import { serveWorld } from "./support/serve-world";

// The tests seal when they choose to, so the server's own job does nothing.
vi.mock("@/lib/server/start/jobs", () => ({ startJobs: () => async () => {} }));

const HOUR = 3_600_000;
const { server, world } = await serveWorld();
const start = Math.ceil(Date.now() / HOUR) * HOUR;
const at = (hours: number) => new Date(start + hours * HOUR).toISOString();
const list = async (address: string) => (await ok(world.admin.get(address))).data;
const listed = async (query: string) => (await list(`/calls?${query}`)).map(({ id }) => id);
afterEach(() => void vi.useRealTimers());

async function approvedAt(hours: number) {
  vi.setSystemTime(at(hours));
  const session = await world.openSession();
  return { ...(await world.approve(await session.submit())), session };
}

test("after a jump forward that was corrected, filters, order and figures follow each call's own time", async () => {
  const [before, jumped, after] = [await approvedAt(0.1), await approvedAt(5.5), await approvedAt(1.2)];
  const steppedBack = await approvedAt(1.1);
  const periods = [
    [0, 1, [before.id]],
    [1, 2, [after.id, steppedBack.id]],
    [5, 6, [jumped.id]],
  ] as const;
  vi.setSystemTime(at(6));
  const { series } = await ok(world.admin.get("/stats"));
  for (const [from, to, ids] of periods) {
    for (const more of ["", "&only=approved", "&q=order", "&sort=risk"])
      expect(await listed(`from=${at(from)}&to=${at(to)}${more}`), `${from}${more}`).toEqual(ids);
    expect(series.find((step) => step.from === at(from))).toMatchObject({
      calls: ids.length,
      approvals: ids.length,
    });
  }
});

test("the audit log's dates find the events from after a step back, sealed or not", async () => {
  const opened = async (hours: number) => {
    vi.setSystemTime(at(hours));
    return (await world.openSession()).id;
  };
  await opened(40);
  await sealEvents(server.runtime);
  const id = await opened(10);
  const filter = `action=session.opened&from=${at(9)}&to=${at(11)}`;
  for (const state of ["unsealed", "sealed"]) {
    expect(await list(`/audit?${filter}`), state).toMatchObject([{ resource: { id } }]);
    expect(await ok(world.admin.get(`/audit/export?format=csv&${filter}`)), state).toContain(id);
    await sealEvents(server.runtime);
  }
});

test("a stored call whose id is later than its submit is found by the time of its submit", async () => {
  const [drifted, plain] = [await approvedAt(20.5), await approvedAt(20.75)];
  const id = uuid({ msecs: start + 30.5 * HOUR });
  const { pool } = server.runtime.db;
  await pool.query("DELETE FROM votes WHERE call_id = $1", [drifted.id]);
  await pool.query("UPDATE calls SET id = $1 WHERE id = $2", [id, drifted.id]);
  await pool.query("DROP TABLE late_call_ids");
  await pool.query((await readMigrations()).find(({ name }) => name.endsWith("late_call_ids")).sql);

  expect(await listed(`from=${at(20)}&to=${at(21)}`)).toEqual([id, plain.id]);
  expect(await listed(`from=${at(20.25)}&to=${at(20.6)}`)).toEqual([id]);
  expect(await listed(`from=${at(20)}&to=${at(20.5)}`)).toEqual([]);
  expect(await listed(`from=${at(30)}&to=${at(31)}`)).toEqual([]);
});
