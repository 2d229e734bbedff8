import { v7 as uuid } from "uuid";
import { expect, test, vi } from "vitest";
import { log } from "@/lib/server/log";
import { rollUp } from "@/lib/server/stats/roll-up";
import { Client, ok } from "./support/client";
import { CARD } from "./support/secrets";
import { serveWorld } from "./support/serve-world";
import { MAIL, POLICY } from "./support/world";

// The tests roll up when they choose to, so the server's own job does nothing.
vi.mock("@/lib/server/start/jobs", () => ({ startJobs: () => async () => {} }));

const MARKER = "marker_7f3a";
const MEMO = "The board has agreed to buy the northern plant before spring";
const ODD_AGENT = 'sales "bot" \\ ,"args_digest":';
const agents = { ...POLICY.agents, [ODD_AGENT]: { tools: ["read_email"] } };
const { server, world } = await serveWorld({ ...POLICY, agents });
const { admin } = world;
const { prisma } = server.runtime.db;
const replica = await server.addReplica();
const monitor = await world.newKey({ kind: "monitor" });
const reviewer = await server.addPerson();

const stats = (query = "") => ok(admin.get(`/stats?${query}`));
const listed = async (query) => (await ok(admin.get(`/calls?${query}`))).data.map(({ id }) => id).sort();
const ids = (...calls) => calls.map(({ id }) => id).sort();
const scrape = async (url = server.url) => (await fetch(`${url}/metrics`, monitor)).text();
const total = (text, name, label = "") =>
  text
    .split("\n")
    .filter((line) => new RegExp(`^countersign_${name}[{ ]`).test(line) && line.includes(label))
    .reduce((sum, line) => sum + Number(line.split(" ").at(-1)), 0);

const session = await world.openSession();
const read = async (query = "inbox", more = {}) => session.submit("read_email", { query }, more);
const [finished, unfinished] = [await read(), await read()];
await ok(world.redeem(finished));
await ok(world.executor.post(`/calls/${finished.id}/outcome`, { ok: true }));
await world.redeem(unfinished, { args: { query: "other" } });
await ok(world.redeem(unfinished));
await world.redeem(finished);
await world.redeem(finished);
await world.redeem(finished, { confirmation_id: MARKER });
const unknown = await session.submit(MARKER, {});
const leak = await read(CARD);
const provenance = [{ id: "memo", content: MEMO, classification: "confidential" }];
const [released, denied] = [await read(MEMO, { provenance }), await read(MEMO)];
await prisma.call.update({
  where: { id: released.id },
  data: { createdAt: new Date(Date.now() - 90_000), riskRank: 0 },
});
await ok(world.redeem(await world.approve(released)));
await ok(world.decide(denied, "deny"));
const stamped = await session.submit("send_email", MAIL);
await prisma.call.update({ where: { id: stamped.id }, data: { riskRank: 2 } });
await world.approve(stamped, reviewer);
await session.submit("write_note", {});
const sales = await world.openSession({}, await world.newKey({ kind: "app", agent: ODD_AGENT }));
await ok(admin.put("/kill-switch", { engaged: true, scope: { agent: ODD_AGENT }, reason: "Drill" }));
await sales.submit("read_email", {});

async function expectKnownCounts() {
  const all = await stats();
  expect(all.totals).toMatchObject({
    calls: 9,
    allowed: 2,
    needed_person: 4,
    denied_by_gate: 3,
    denied_by_person: 1,
    unauthorized: 3,
    redemption_attempts: 7,
    bypass_attempts: 4,
    forged: 1,
    replayed: 2,
    mismatched: 1,
    bytes_stopped: CARD.length + MEMO.length,
    bytes_released: MEMO.length,
    redeemed: 3,
    no_outcome: 2,
    decided: 3,
    approvals: 2,
    quick_approvals: 1,
    high_risk_approvals: 1,
  });
  const decided = await prisma.call.findMany({ where: { id: { in: [released.id, denied.id, stamped.id] } } });
  const [, middle, longest] = decided
    .map((call) => (call.decidedAt - call.createdAt) / 1000)
    .sort((a, b) => a - b);
  expect(all.totals.median_seconds).toBeCloseTo(middle);
  expect(all.totals.p90_seconds).toBeCloseTo(middle + 0.8 * (longest - middle));
  const calls = (rows) => Object.fromEntries(rows.map(({ name, calls }) => [name, calls]));
  expect(calls(all.agents)).toEqual({ "support-bot": 8, [ODD_AGENT]: 1, null: 0 });
  expect(calls(all.tools)).toEqual({ read_email: 6, send_email: 1, write_note: 1, null: 1 });
  expect(all.reviewers.find(({ id }) => id === reviewer.person.id)).toMatchObject({
    approvals: 1,
    quick_approvals: 1,
    high_risk_approvals: 1,
  });
  expect((await stats("range=7d&agent=support-bot&tool=read_email")).totals).toMatchObject({
    calls: 5,
    bypass_attempts: 3,
  });

  const text = await scrape();
  for (const [name, label, value] of [
    ["calls_total", "", 9],
    ["calls_total", "REQUIRE_HUMAN_APPROVAL", 4],
    ["unauthorized_calls_total", "", 3],
    ["redemption_attempts_total", "", 7],
    ["bypass_attempts_total", "", 4],
    ["bypass_attempts_total", "replayed", 2],
    ["sensitive_bytes_total", "stopped", CARD.length + MEMO.length],
    ["sensitive_bytes_total", "released", MEMO.length],
    ["calls_without_outcome", "", 2],
    ["decision_seconds_bucket", 'le="60"', 2],
    ["decision_seconds_bucket", 'le="120"', 3],
    ["decision_seconds_count", "", 3],
    ["quick_approvals_total", reviewer.person.id, 1],
    ["high_risk_approvals_total", "", 1],
    ["pending_calls", "", 1],
    ["kill_switches", "partial", 1],
    ["kill_switches", "everything", 0],
  ])
    expect(total(text, name, label as string), `${name} ${label}`).toBe(value);
  expect(text).toContain(`agent=${JSON.stringify(ODD_AGENT)}`);
  expect(await scrape(replica.url)).toBe(text);
  expect(text + JSON.stringify(all)).not.toContain(MARKER);
}

test("the figures are the scenario's counts before the roll-up, and reading them stores nothing", async () => {
  await expectKnownCounts();
  expect(await prisma.statHour.count()).toBe(0);
});

test("they are the same after replicas race to roll up", async () => {
  await Promise.all([server, replica, server, replica].map(({ runtime }) => rollUp(runtime)));
  expect(await prisma.statHour.count()).toBeGreaterThan(0);
  await expectKnownCounts();
});

test("each figure's filter lists its calls", async () => {
  const { from, to } = await stats();
  for (const [query, calls] of Object.entries({
    "only=unauthorized": [unknown, leak, denied],
    "only=no_outcome": [unfinished, released],
    "only=data_stopped": [leak, denied],
    "only=data_released": [released],
    "only=unknown_tool": [unknown],
    "only=decided": [released, denied, stamped],
    "only=approved": [released, stamped],
    "only=quickly_approved": [stamped],
    [`approved_by=${admin.person.id}`]: [released],
    "decision=allow, deny_data": [finished, unfinished, leak],
  }))
    expect(await listed(`${query}&from=${from}&to=${to}`), query).toEqual(ids(...calls));
  expect([await listed(`to=${from}`), await listed(`from=${to}`)]).toEqual([[], []]);
});

test("a backlog of many batches counts once, in the hour of each call, with no call row left", async () => {
  const msecs = Date.now() - 3 * 86_400_000;
  await prisma.$executeRaw`
    INSERT INTO audit_events (at, actor_type, action, resource_type, resource_id, result, details_json)
    SELECT now(), 'app_key', 'confirmation.redeemed', 'call', ${uuid({ msecs })}, 'ok', '{"agent":"old-bot","tool":"read_email"}'
    FROM generate_series(1, 4500)`;
  const [, during] = await Promise.all([
    rollUp(server.runtime),
    stats("range=7d&agent=old-bot"),
    rollUp(replica.runtime),
  ]);
  for (const range of [
    during,
    await stats("range=7d&agent=old-bot"),
    await stats("range=30d&agent=old-bot"),
  ]) {
    const steps = range.series.filter(({ redeemed }) => redeemed > 0);
    expect(steps).toMatchObject([{ redeemed: 4500 }]);
    expect(Date.parse(steps[0].from) <= msecs && msecs < Date.parse(steps[0].to)).toBe(true);
  }
  expect((await stats("agent=old-bot")).totals).toMatchObject({ redeemed: 0, redemption_attempts: 4500 });
});

test("refusals and admins' changes are logged without content, and allowed submits are not", async () => {
  const level = log.level;
  log.level = "info";
  const info = vi.spyOn(log, "info").mockImplementation(() => {});
  await read();
  await stats();
  const refused = await session.agent.get(`/calls/${MARKER}?${MARKER}=1`);
  await Client.bearer(server.url, MARKER).get(`/${MARKER}`);
  await monitor.get("/keys");
  await world.newKey({ kind: "admin", name: MARKER });
  const lines = info.mock.calls.map(([line]) => line);
  info.mockRestore();
  log.level = level;
  expect(lines).toMatchObject([
    {
      request_id: refused.body.request_id,
      route: "GET /api/v1/calls/{id}",
      code: "not_found",
      actor_id: session.id,
    },
    { route: null, status: 404 },
    { status: 403, actor_type: "monitor_key", actor_id: monitor.id },
    { route: "POST /api/v1/keys", status: 201, actor_type: "person", ms: expect.any(Number) },
  ]);
  expect(JSON.stringify(lines)).not.toContain(MARKER);
});
