// Runs on both databases, whose LIKE must agree with the matcher.
// biome-ignore-all lint/suspicious/noThenProperty: `then` is a field of the policy

import * as fc from "fast-check";
import { expect, test } from "vitest";
import { covers } from "@/lib/core/gate/kill-scope";
import { compilePolicy } from "@/lib/core/policy/compile";
import { scopeSql } from "@/lib/server/calls/kill-scope-sql";
import { ok } from "./support/client";
import { CARD } from "./support/secrets";
import { serveWorld } from "./support/serve-world";

const tools = {
  "tracker_*": { effect: "write" },
  "tracker_get_*": { effect: "read" },
  tracker_get_and_close: { effect: "write" },
  "mail_*": { effect: "send", approval: "never", destinations: [{ path: "/to", kind: "email" }] },
  "orders_*": { effect: "read", output: "trusted" },
};
const BASE = { tools, agents: { bot: { tools: ["*"] } } };
const { server, world, dump } = await serveWorld(BASE);
const { admin, app } = world;
const setPolicy = (sections = {}) => ok(admin.put("/policy", { ...BASE, ...sections }));
const submit = async (tool: string, args = {}) => (await world.openSession()).submit(tool, args);
async function statusesOf(names: string[], args = {}, session?) {
  const { submit } = session ?? (await world.openSession());
  const statuses = [];
  for (const name of names) statuses.push((await submit(name, args)).status);
  return statuses.join();
}

test("an exact name wins, then the longest pattern, and the confirmation is for the one tool", async () => {
  await setPolicy();
  const names = ["tracker_get_issue", "tracker_get_and_close", "tracker_close", "trackerXget_issue"];
  expect(await statusesOf(names)).toBe("approved,pending,pending,denied");
  expect(await statusesOf(["tracker_get_AND_close", "tracker_get_and_close "])).toBe("denied,denied");
  const call = await submit("tracker_get_issue");
  const mailer = await world.newKey({ kind: "executor", tools: ["mail_*"] });
  expect((await world.redeem(call, {}, mailer)).body.code).toBe("invalid");
  expect((await world.redeem(call, { tool: "tracker_get_user" })).body.code).toBe("mismatch");
  await ok(world.redeem(call));
});

test("agents, rules, waivers, the allowlist and exemptions take patterns, and names that only a pattern declares", async () => {
  await setPolicy({
    agents: { bot: { tools: ["tracker_*", "mail_send", "*_reply"] } },
    rules: [
      { id: "no-admins", tools: ["tracker_get_admin"], when: "true", then: "deny" },
      { id: "no-deleting", tools: ["*_delete_*"], when: "true", then: "deny" },
    ],
    waivers: [{ id: "labels", tools: ["tracker_label_*"], when: "tool != 'tracker_label_all'" }],
    egress: { allow: [{ kind: "email", match: "*@example.com", tool: "mail_r*" }] },
    data: { allow: [{ detector: "card", tools: ["tracker_get_pay*"] }] },
  });
  expect(await statusesOf(["tracker_get_admin", "tracker_delete_x", "orders_list", "other_reply"])).toBe(
    "denied,denied,denied,denied",
  );
  expect(await statusesOf(["tracker_label_one", "tracker_label_all"])).toBe("approved,pending");
  expect(await statusesOf(["mail_reply", "mail_send", "mail_resend"], { to: "a@example.com" })).toBe(
    "approved,denied,denied",
  );
  expect(await statusesOf(["tracker_get_payment", "tracker_get_issue"], { text: CARD })).toBe(
    "approved,denied",
  );
});

test("a limit over a pattern counts its tools together, also their earlier calls", async () => {
  await setPolicy();
  await statusesOf(["tracker_get_x_1", "tracker_get_xy1"]);
  await setPolicy({
    limits: [{ id: "two", tools: ["tracker_get_x_*"], window: 3600, max: 2, then: "deny" }],
  });
  expect(await statusesOf(["tracker_get_x_2", "tracker_get_x_3", "tracker_get_y"])).toBe(
    "approved,denied,approved",
  );
});

test("a session narrows by pattern, and neither a child nor a resume widens it", async () => {
  await setPolicy();
  expect((await world.openSession()).tools).toEqual(Object.keys(tools));
  const parent = await world.openSession({ tools: ["tracker_get_i*", "nothing_*"], external_id: "t" });
  const child = await world.openSession({ parent_id: parent.id, tools: ["*", "tracker_*", "orders_list"] });
  const names = ["tracker_get_issue", "tracker_get_item", "tracker_get_user", "orders_list"];
  expect(await statusesOf(names, {}, child)).toBe("approved,approved,denied,denied");
  const early = await child.submit("tracker_get_item", {});
  await world.openSession({ tools: ["tracker_get_issue", "orders_*"], external_id: "t" });
  expect(await statusesOf(names, {}, child)).toBe("approved,denied,denied,denied");
  expect((await world.redeem(early)).body.code).toBe("revoked");
});

test("a remembered approval is for the exact tool, and trusted output follows the governing entry", async () => {
  await setPolicy({ tools: { ...tools, orders_notes: { effect: "read" } } });
  const session = await world.openSession();
  await ok(world.decide(await session.submit("tracker_star", {}), "approve", { remember: true }));
  expect(await statusesOf(["tracker_star", "tracker_drop"], {}, session)).toBe("approved,pending");
  for (const tool of ["orders_list", "orders_notes"]) {
    const part = {
      id: tool,
      content: "x",
      authority: "tool_output",
      call_id: (await session.submit(tool, {})).id,
    };
    await ok(app.post(`${session.path}/provenance`, { parts: [part] }));
  }
  const { parts } = await ok(admin.get(`/calls/${(await session.submit("tracker_x", {})).id}/context`));
  expect(parts.slice(1).map(({ trusted }) => trusted)).toEqual([true, false]);
});

test.each([
  [{ tool: "Tracker_Get_*" }, "killed,killed,open"],
  [{ tool: "TRACKER_CLOSE" }, "open,open,killed"],
  [{ effect: "read" }, "killed,open,open"],
  [{ effect: "write" }, "open,killed,killed"],
])("a kill switch for %o stops just its calls", async (scope, fates) => {
  await setPolicy();
  const names = ["tracker_get_issue", "tracker_get_and_close", "tracker_close"];
  const calls = await Promise.all(names.map((name) => submit(name)));
  const [[by, value]] = Object.entries(scope);
  expect((await ok(admin.get(`/kill-switch/reach?by=${by}&value=${value}`))).live_sessions).toBeGreaterThan(
    2,
  );
  await ok(admin.put("/kill-switch", { engaged: true, scope }));
  const during = await Promise.all(names.map((name) => submit(name)));
  await ok(admin.put("/kill-switch", { engaged: false, scope }));
  expect(during.map(({ decision }) => (decision === "DENY_KILL_SWITCH" ? "killed" : "open")).join()).toBe(
    fates,
  );
  expect((await Promise.all(calls.map(world.read))).map((call) => call.cancel_cause ?? "open").join()).toBe(
    fates,
  );
});

test("the database and the gate agree on what a scope covers", async () => {
  const textOf = (units: string) =>
    fc.string({ unit: fc.constantFrom(...units), minLength: 1, maxLength: 4 });
  const [name, effect] = [textOf("aA_%\\éÉ**"), fc.constantFrom("read", "write")];
  const scopes = fc.oneof(fc.record({ tool: name }), fc.record({ effect }));
  const calls = fc.array(fc.record({ tool: textOf("aA_%\\éÉ *"), effect: fc.option(effect) }), {
    minLength: 30,
  });
  const property = fc.property(
    fc.dictionary(name, fc.record({ effect })),
    scopes,
    calls,
    async (tools, scope, calls) => {
      const policy = compilePolicy({ tools, agents: {} }, 1);
      const rows = await server.runtime.db.prisma.$queryRaw<{ covered: boolean }[]>`
      SELECT (${scopeSql(scope, policy)}) IS TRUE AS covered
      FROM json_to_recordset(${JSON.stringify(calls)}::text::json) AS calls(tool text, effect text)`;
      expect(rows.map(({ covered }) => covered)).toEqual(
        calls.map((call) => covers(scope, policy, call as never)),
      );
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 100 });
});

test("figures and the audit log name the pattern, and filters take one", async () => {
  await setPolicy({ agents: { counted: { tools: ["*"] } } });
  const session = await world.openSession({}, await world.newKey({ kind: "app", agent: "counted" }));
  for (const tool of ["tracker_get_made_up", "tracker_get_other", "tracker_get_and_close"]) {
    const call = await session.submit(tool, {});
    if (call.confirmation_id) await ok(world.redeem(call));
  }
  const secret = `4716${"930284715203"}`;
  expect((await session.submit(`tracker_get_ ${secret}`, {})).decision).toBe("DENY_TOOL");
  const get = (path: string) => ok(admin.get(`${path}&agent=counted`));
  expect((await get("/stats?tool=tracker_*")).tools).toMatchObject([
    { name: "tracker_get_*", calls: 2, redeemed: 2 },
    { name: "tracker_get_and_close", calls: 1 },
  ]);
  const lists = ["/calls?tool=*get*e", "/calls?pattern=tracker_get_*", "/audit?action=call&tool=*_get_*"];
  expect(await Promise.all(lists.map(async (path) => (await get(path)).data.length))).toEqual([1, 2, 3]);
  const tables = await dump();
  expect([String(tables.audit_events).includes("made_up"), JSON.stringify(tables).includes(secret)]).toEqual([
    false,
    false,
  ]);
});

test("the checker points out a pattern that matches nothing, and one that lets anything run", async () => {
  const check = (sections: object) => ok(admin.post("/policy/check", { ...BASE, ...sections }));
  const rule = (tool: string) => ({ rules: [{ id: "r", tools: [tool], when: "true", then: "deny" }] });
  expect(await check(rule("tracker_get_issue"))).toEqual({ problems: [], warnings: [] });
  expect(await check(rule("wiki_*"))).toMatchObject({
    problems: [],
    warnings: [{ path: "/rules/0/tools/0" }],
  });
  expect((await check(rule("Tracker_*"))).problems).toMatchObject([{ path: "/rules/0/tools/0" }]);
  expect((await check({ agents: { bot: { tools: ["wiki_*"] } } })).warnings).toMatchObject([
    { path: "/agents/bot/tools/0" },
  ]);
  expect((await check({ tools: { "*": { effect: "read" } } })).warnings).toMatchObject([
    { path: "/tools/*/approval" },
  ]);
});
