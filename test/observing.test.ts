// biome-ignore-all lint/suspicious/noThenProperty: `then` is a field of the policy
import { afterEach, describe, expect, test, vi } from "vitest";
import { Countersign } from "@/sdk/src";
import { ok } from "./support/client";
import { CARD } from "./support/secrets";
import { serveWorld } from "./support/serve-world";
import { MAIL, POLICY } from "./support/world";

const DAY = 86_400_000;
const tools = {
  ...POLICY.tools,
  get_order: { effect: "read", output: "trusted" },
  own_record: { effect: "read", resource: "resource.owner == principal.id" },
  refund: { effect: "write", approval: "never" },
  not_given: { effect: "read" },
};
const given = Object.keys(tools).filter((name) => name !== "not_given");
const policyOf = (observe_until?: string, more: object = {}) => ({
  ...POLICY,
  tools,
  agents: { bot: { tools: given, observe_until }, gated: { tools: given } },
  rules: [{ id: "no-zero", tools: ["refund"], when: "args.amount == 0", then: "deny" }],
  limits: [{ id: "once", tools: ["refund"], per: "/order", window: 86_400, max: 1, then: "deny" }],
  ...more,
});
const { server, world, dump } = await serveWorld(policyOf());
const { admin, app } = world;
const inMs = (milliseconds: number) => new Date(Date.now() + milliseconds).toISOString();
const observe = (milliseconds = DAY, more = {}) =>
  ok(admin.put("/policy", policyOf(inMs(milliseconds), more)));
const enforce = (more = {}) => ok(admin.put("/policy", policyOf(undefined, more)));
const submit = async (tool: string, args: object = {}) => (await world.openSession()).submit(tool, args);
const redeem = (call, more = {}) => world.redeem(call, more, app);
const refusal = async (call, more = {}) => (await redeem(call, more)).body.code;
const skip = (milliseconds: number) =>
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + milliseconds, shouldAdvanceTime: true });
const kill = (engaged: boolean, scope: object) => ok(admin.put("/kill-switch", { engaged, scope }));
const STRANGER = { ...MAIL, to: ["someone@elsewhere.example"] };
afterEach(() => void vi.useRealTimers());

describe("an observed agent's call", () => {
  test.each([
    ["ALLOW", "allowed", "read_email", {}],
    ["REQUIRE_HUMAN_APPROVAL", "approval_required", "send_email", MAIL],
    ["DENY_TOOL", "unknown_tool", "never_heard_of", {}],
    ["DENY_TOOL", "tool_not_for_agent", "not_given", {}],
    ["DENY_ARGS", "invalid_args", "send_email", { to: 5 }],
    ["DENY_POLICY", "rule", "refund", { order: "z", amount: 0 }],
    ["DENY_EGRESS", "unlisted_destination", "send_email", STRANGER],
  ])("runs once where the gate would say %s (%s)", async (would, code, tool, args) => {
    await observe();
    const call = await submit(tool, args);
    expect(call).toMatchObject({ decision: "ALLOW", would, would_reasons: [{ code }], edited: false });
    expect(call.reasons).toMatchObject([{ code: "observed" }]);
    expect(await refusal(call, { args: { other: 1 } })).toBe("mismatch");
    expect((await ok(redeem(call))).args).toEqual(args);
    expect(await refusal(call)).toBe("already_used");
    const row = await server.runtime.db.prisma.call.findUnique({ where: { id: call.id } });
    expect(row.analysisJson !== null).toBe(would !== "ALLOW");
  });

  test("redeems whatever its resource and facts, and can be reviewed as one that will", async () => {
    await observe();
    const session = await world.openSession();
    const call = await ok(
      app.post(`${session.path}/calls`, { tool: "own_record", args: {}, facts: { v: 1 } }),
    );
    await ok(redeem(call, { facts: { v: 2 }, resource: { owner: "other" } }));
    const refused = await session.submit("send_email", STRANGER);
    expect(await ok(admin.get(`/calls/${refused.id}/review`))).toMatchObject({
      refusals: [],
      destinations: [{ value: STRANGER.to[0], listed: false }],
    });
  });

  test("is stored with its secret masked, and runs with the real one", async () => {
    await observe();
    const session = await world.openSession();
    const args = { ...MAIL, body: `Card ${CARD}` };
    const send = () =>
      ok(
        session.agent.post(`${session.path}/calls`, { tool: "send_email", args }, { "idempotency-key": "k" }),
      );
    const call = await send();
    expect(call).toMatchObject({ would: "DENY_DATA", args });
    expect(await send()).toEqual(call);
    const stored = await world.read(call);
    expect(stored.masked).toBe(true);
    expect(await refusal(stored)).toBe("mismatch");
    expect((await ok(redeem(stored, { args }))).args).toEqual(args);

    const ran = [];
    const sdk = new Countersign({ url: server.url, key: app.key });
    const guarded = await sdk.openSession({ principal: { id: "user-1" }, intent: "Pay." });
    for (const tool of ["send_email", "own_record", "never_heard_of"])
      await guarded.guard(tool, (approved) => void ran.push(approved))(args);
    await guarded.flush();
    expect(ran).toEqual([args, args, args]);
    const everything = JSON.stringify(await dump());
    expect([everything.includes(CARD), everything.includes(call.args_digest)]).toEqual([false, false]);
  });

  test("counts in limits, also after the gate enforces", async () => {
    await observe();
    const refund = (order: string, amount = 5) => submit("refund", { order, amount });
    expect([(await refund("a")).would, (await refund("a")).would]).toEqual(["ALLOW", "DENY_POLICY"]);
    await ok(redeem(await refund("b", 0)));
    await enforce();
    expect([(await refund("b")).decision, (await refund("c")).decision]).toEqual(["DENY_POLICY", "ALLOW"]);
  });

  test("ends `clean` unless its tool's output is trusted", async () => {
    await observe(DAY, { waivers: [{ id: "clean", tools: ["write_note"], when: "clean" }] });
    const noteAfter = async (tool: string) => {
      const session = await world.openSession();
      await session.submit(tool, {});
      return (await session.submit("write_note", {})).would;
    };
    expect([await noteAfter("get_order"), await noteAfter("never_heard_of")]).toEqual([
      "ALLOW",
      "REQUIRE_HUMAN_APPROVAL",
    ]);
  });

  test("makes no destination known, and asks nobody", async () => {
    await observe();
    const { prisma } = server.runtime.db;
    const hook = await ok(
      admin.post("/notifications/webhooks", {
        url: `${server.url}/nowhere`,
        events: ["call.held", "call.decided", "call.redeemed"],
      }),
    );
    const mail = { ...MAIL, to: ["first@example.com"] };
    await ok(redeem(await submit("send_email", mail)));
    expect(await prisma.delivery.count()).toBe(0);
    await ok(admin.delete(`/notifications/webhooks/${hook.id}`));
    await enforce();
    const { warnings } = await world.read(await submit("send_email", mail));
    expect(warnings.map(({ code }) => code)).toContain("new_destination");
  });
});

describe("what still stops it", () => {
  test.each([
    [{}, "write_note"],
    [{ agent: "bot" }, "never_heard_of"],
    [{ tool: "never_heard_of" }, "never_heard_of"],
    [{ effect: "send" }, "never_heard_of"],
  ])("a kill switch for %o", async (scope, tool) => {
    await observe();
    const before = await submit(tool);
    await kill(true, scope);
    const during = await submit(tool);
    await kill(false, scope);
    expect([during.decision, during.would, during.confirmation_id]).toEqual([
      "DENY_KILL_SWITCH",
      undefined,
      null,
    ]);
    expect(await refusal(before)).toBe("killed");
  });

  test("an ended session and a revoked key", async () => {
    await observe();
    const key = await world.newKey({ kind: "app", agent: "bot" });
    const [ended, revoked] = [await world.openSession(), await world.openSession({}, key)];
    const calls = [await ended.submit("write_note", {}), await revoked.submit("write_note", {})];
    await ok(app.delete(ended.path));
    await ok(admin.delete(`/keys/${key.id}`));
    for (const call of calls) expect(await refusal(call)).toBe("revoked");
    for (const { agent, path } of [ended, revoked])
      expect((await agent.post(`${path}/calls`, { tool: "write_note", args: {} })).status).toBeGreaterThan(
        399,
      );
  });

  test("a gated agent cannot borrow its freedom", async () => {
    await observe();
    const key = await world.newKey({ kind: "app", agent: "gated" });
    const [theirs, ours] = [await world.openSession(), await world.openSession({}, key)];
    const own = await ours.submit("write_note", {});
    expect([own.status, own.would]).toEqual(["pending", undefined]);
    const childOf = (parent) => ({ intent: "Do it.", parent_id: parent.id });
    const attempts = await Promise.all([
      key.post("/sessions", childOf(theirs)),
      app.post("/sessions", childOf(ours)),
      ours.agent.post("/sessions", childOf(theirs)),
      ours.agent.post(`${theirs.path}/calls`, { tool: "write_note", args: {} }),
      world.redeem(await theirs.submit("write_note", {}), {}, key),
    ]);
    expect(attempts.filter(({ status }) => status < 400)).toEqual([]);
  });

  test.each([
    ["its time passes", () => skip(61_000)],
    ["the policy drops it", () => enforce()],
  ])("the gate, at redemption too, once %s", async (_, end) => {
    await observe(60_000);
    const session = await world.openSession();
    const [allowed, ...others] = [
      await session.submit("read_email", {}),
      await session.submit("write_note", {}),
      await session.submit("never_heard_of", {}),
      await session.submit("read_email", { text: CARD }),
    ];
    await end();
    await ok(redeem(allowed));
    for (const call of others) expect(await refusal(call)).toBe("revoked");
    const next = await session.submit("write_note", {});
    expect([next.status, next.would]).toEqual(["pending", undefined]);
    expect((await session.submit("not_given", {})).decision).toBe("DENY_TOOL");
    expect((await ok(admin.get("/observing"))).data).toEqual([]);
  });
});

test("a session opened without a policy gets the tools that are added later, within the host's own list", async () => {
  await ok(admin.put("/policy", { tools: {}, agents: { bot: { tools: [], observe_until: inMs(DAY) } } }));
  const [open, narrowed] = [await world.openSession(), await world.openSession({ tools: ["get_order"] })];
  expect([open.tools, narrowed.tools]).toEqual([["*"], ["get_order"]]);
  await enforce();
  await ok(redeem(await open.submit("read_email", {})));
  expect((await narrowed.submit("read_email", {})).decision).toBe("DENY_TOOL");
});

test("a time more than 30 days ahead is refused, unless the policy has it already", async () => {
  const tooFar = policyOf(inMs(30 * DAY + 60_000));
  const path = "/agents/bot/observe_until";
  expect((await admin.put("/policy", tooFar)).body.errors).toMatchObject([{ path }]);
  expect((await ok(admin.post("/policy/check", tooFar))).problems).toMatchObject([{ path }]);
  await observe(-DAY);
  const { policy } = await observe(30 * DAY);
  const reviewer = await server.addPerson();
  expect((await ok(reviewer.get("/observing"))).data).toEqual([
    { agent: "bot", until: policy.agents.bot.observe_until },
  ]);
  skip(-60_000);
  await ok(admin.put("/policy", policy));
});

test("figures, lists and the audit log count observed calls apart", async () => {
  const agents = { counted: { tools: given, observe_until: inMs(DAY) } };
  await enforce({ agents });
  const key = await world.newKey({ kind: "app", agent: "counted" });
  const session = await world.openSession({}, key);
  await session.submit("read_email", {});
  await session.submit("write_note", {});
  await session.submit("never_heard_of", {});
  await ok(world.redeem(await session.submit("read_email", { text: CARD }), {}, key));
  await enforce({ agents: { counted: { tools: given } } });
  await session.submit("read_email", {});

  expect((await ok(admin.get("/stats?agent=counted"))).totals).toMatchObject({
    ...{ calls: 5, allowed: 1, needed_person: 0, denied_by_gate: 0, unauthorized: 0 },
    ...{ observed: 4, would_allow: 1, would_ask: 1, would_deny: 2 },
    ...{ bytes_released: 0, bytes_observed: CARD.length },
  });
  const count = async (path: string) => (await ok(admin.get(`${path}&agent=counted`))).data.length;
  for (const [would, calls] of Object.entries({ any: 4, allow: 1, ask: 1, deny: 2 })) {
    expect(await count(`/calls?would=${would}`)).toBe(calls);
    expect(await count(`/audit?action=call.submitted&would=${would}`)).toBe(calls);
  }
  for (const [only, calls] of Object.entries({ unknown_tool: 1, data_observed: 1, data_released: 0 }))
    expect(await count(`/calls?only=${only}`)).toBe(calls);
  expect(await ok(admin.get("/audit/export?format=csv&agent=counted&would=ask"))).toMatch(
    /,details,would,.*\r?\n.*",REQUIRE_HUMAN_APPROVAL,*\s*$/,
  );
  const { headers } = await world.newKey({ kind: "monitor" });
  const metrics = await (await fetch(`${server.url}/metrics`, { headers })).text();
  expect(metrics).toContain(
    'observed_calls_total{agent="counted",tool="write_note",would="REQUIRE_HUMAN_APPROVAL"} 1',
  );
  expect(metrics).toContain('countersign_calls_total{agent="counted",tool="write_note",decision="ALLOW"} 0');
});
