import { expect, test, vi } from "vitest";
import {
  makeTemplates,
  READ,
  STORED_POLICY,
  storeHistory,
  storeLiveSessions,
  storeOpenCalls,
  WORDS,
} from "@/bench/stored-calls";
import { indexCalls } from "@/lib/server/calls/search/index-calls";
import { ok } from "./support/client";
import { serveWorld } from "./support/serve-world";
import { createWorld } from "./support/world";

const { server, world: first } = await serveWorld(STORED_POLICY);
const templates = await makeTemplates(first);
const { url, runtime } = await server.restart((storage) => storeHistory(storage, templates, 2200));
const world = await createWorld(server.admin.at(url), STORED_POLICY);
await indexCalls(runtime);
const query = (sql: string, values?: unknown[]) => runtime.db.pool.query(sql, values);
const count = async (from: string) => (await query(`SELECT count(*)::int AS n FROM ${from}`)).rows[0].n;
const setSwitch = (engaged: boolean) => ok(world.admin.put("/kill-switch", { engaged, reason: "test" }));

test.each([
  [`q=${WORDS.rare}`, `args_json LIKE '%${WORDS.rare}%' ORDER BY`, false],
  [
    `q=${WORDS.common}&agent=agent-2&sort=risk`,
    `agent = 'agent-2' AND args_json LIKE '%${WORDS.common}%' ORDER BY risk_rank DESC,`,
    false,
  ],
  [`q=${WORDS.common}&status=cancelled`, "status = 'cancelled' ORDER BY", false],
  ["agent=agent-3&status=denied", "agent = 'agent-3' AND status = 'denied' ORDER BY", false],
  ["tool=send_email_1", "tool = 'send_email_1' ORDER BY", false],
  ["status=cancelled", "status = 'cancelled' ORDER BY", false],
  ["agent=agent-1&sort=risk", "agent = 'agent-1' ORDER BY risk_rank DESC,", true],
])(
  "pages of %s list each match once and in order, however soon a request gives up",
  async (filter, where, stops) => {
    const realNow = performance.now.bind(performance);
    let skipped = 0;
    const clock = vi.spyOn(performance, "now").mockImplementation(() => realNow() + 200 * skipped++);
    const pages = [await ok(world.admin.get(`/calls?${filter}&limit=20`))];
    while (pages.at(-1).next_cursor) {
      pages.push(await ok(world.admin.get(`/calls?${filter}&limit=20&cursor=${pages.at(-1).next_cursor}`)));
    }
    clock.mockRestore();
    const { rows } = await query(`SELECT id FROM calls WHERE ${where} id DESC`);
    expect(rows).not.toEqual([]);
    expect(pages.flatMap((page) => page.data.map(({ id }) => ({ id })))).toEqual(rows);
    expect(pages.some((page) => page.searched_to)).toBe(stops);
  },
);

test("a switch released at once still kills and audits more calls than one step closes", async () => {
  await storeOpenCalls(query, templates, 4100, "1 minute");
  const session = await world.openSession();
  const last = await world.read(await session.submit(...READ));
  await setSwitch(true);
  expect(JSON.stringify((await world.redeem(last)).body)).toContain("killed");
  await setSwitch(false);
  expect(JSON.stringify((await world.redeem(last)).body)).toContain("killed");
  expect(await count("calls WHERE status = 'approved'")).toBe(0);
  expect(await count("audit_events WHERE action = 'call.cancelled' AND result = 'killed'")).toBe(4102);
}, 30_000);

test("revoking a key ends and audits more sessions than one step does", async () => {
  await storeLiveSessions(query, templates, 450);
  const live = `sessions WHERE key_id = '${first.app.id}' AND ended_at IS NULL AND expires_at > now()`;
  const before = await count(live);
  expect(before).toBeGreaterThan(450);
  await ok(world.admin.delete(`/keys/${first.app.id}`));
  expect(await count(live)).toBe(0);
  expect(await count("audit_events WHERE action = 'session.ended'")).toBe(before);
}, 30_000);
