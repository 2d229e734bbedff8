// biome-ignore-all lint/suspicious/noThenProperty: `then` is a field of the policy
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { ok } from "./support/client";
import { serveWorld } from "./support/serve-world";

const tools = {
  get_order: { effect: "read", internal: true, output: "trusted" },
  read_ticket: { effect: "read" },
  refund: { effect: "write", internal: true },
  rebook: { effect: "write", internal: true, output: "trusted" },
  mail: { effect: "send", destinations: [{ path: "/to", kind: "email" }] },
  wire: { effect: "write", reviewers: { quorum: 2 } },
};
const SMALL_REFUND = {
  id: "small-refund",
  tools: ["refund"],
  when: "facts.order.customer == principal.id && args.amount > 0 && args.amount <= facts.order.refundable && args.amount <= 100",
};
const BASE = { tools, agents: { bot: { tools: Object.keys(tools) } }, egress: { unlisted: "ask" } };
const { server, world, dump } = await serveWorld(BASE);
const replica = await server.addReplica();
const setPolicy = (sections: object) => ok(world.admin.put("/policy", { ...BASE, ...sections }));
const submitAsHost = (session, tool: string, args: object, more = {}) =>
  ok(world.app.post(`${session.path}/calls`, { tool, args, ...more }));
const orderOf = (changes = {}) => ({ order: { customer: "user-1", refundable: 80, ...changes } });
const refund = async (amount, facts = orderOf(), order_id: unknown = crypto.randomUUID()) =>
  submitAsHost(await world.openSession(), "refund", { order_id, amount }, { facts });

describe("a waiver on facts", () => {
  test("lets a call run within its bounds, and the audit log says which", async () => {
    await setPolicy({ waivers: [SMALL_REFUND] });
    const call = await refund(80);
    expect(call).toMatchObject({ decision: "ALLOW", waived_by: "small-refund" });
    await ok(world.redeem(call, { facts: { order: { refundable: 80, customer: "user-1" } } }));
    const event = await server.runtime.db.prisma.auditEvent.findFirst({
      where: { resourceId: call.id, action: "call.submitted" },
    });
    expect(JSON.parse(event.detailsJson).waived_by).toBe("small-refund");
  });

  test.each([
    ["more than the order's total", 81, orderOf()],
    ["someone else's order", 5, orderOf({ customer: "other" })],
    ["an amount as text", "5", orderOf()],
    ["facts that lack what it reads", 5, {}],
  ])("holds %s", async (_, amount, facts) => {
    await setPolicy({ waivers: [SMALL_REFUND] });
    expect(await refund(amount, facts)).toMatchObject({ status: "pending", confirmation_id: null });
  });

  test("that errors says why in the playground", async () => {
    const call = { agent: "bot", tool: "refund", args: { amount: 5 } };
    const { decision, waivers } = await ok(
      world.admin.post("/policy/explain", { policy: { ...BASE, waivers: [SMALL_REFUND] }, call }),
    );
    expect([decision, waivers]).toEqual([
      "REQUIRE_HUMAN_APPROVAL",
      [{ id: "small-refund", result: "error", detail: expect.stringContaining("order") }],
    ]);
  });

  test("is explained, whether it applies, misses or is overruled", async () => {
    const waivers = [
      { ...SMALL_REFUND, tools: ["refund", "wire"] },
      { id: "clean", tools: ["refund"], when: "clean" },
    ];
    const rules = [{ id: "thirteen", when: "args.amount == 13", then: "deny" }];
    const explain = (amount, changes = {}, sections = {}) => {
      const call = {
        agent: "bot",
        tool: "refund",
        args: { amount },
        facts: orderOf(),
        principal: { id: "user-1" },
        ...changes,
      };
      return ok(
        world.admin.post("/policy/explain", { policy: { ...BASE, waivers, rules, ...sections }, call }),
      );
    };
    expect((await explain(5)).waivers).toMatchObject([{ result: "applies" }, { result: "not_needed" }]);
    expect((await explain(90, { clean: false })).waivers).toMatchObject([
      { result: "does_not_apply", unmet: ["amount is at most the fact order.refundable"] },
      { result: "does_not_apply", unmet: ["the session is clean"] },
    ]);
    expect((await explain(13)).waivers[0]).toMatchObject({ result: "overruled", by: [{ rule: "thirteen" }] });
    expect((await explain(5, { tool: "wire" })).waivers).toMatchObject([
      { result: "overruled", by: [{ code: "quorum" }] },
    ]);
    const observe_until = new Date(Date.now() + 3_600_000).toISOString();
    expect(await explain(13, {}, { agents: { bot: { tools: ["refund"], observe_until } } })).toMatchObject({
      decision: "DENY_POLICY",
      observed_until: observe_until,
    });
  });

  test("is previewed on stored facts, also for a denial that is older than the recent calls", async () => {
    await setPolicy({});
    const denied = await refund(7);
    await ok(
      world.admin.post(`/calls/${denied.id}/decision`, { decision: "deny", args_digest: denied.args_digest }),
    );
    const [inside] = [await refund(8), await refund(8, orderOf({ customer: "other" }))];
    const { changes } = await ok(
      world.admin.post("/policy/preview?limit=2", { ...BASE, waivers: [SMALL_REFUND] }),
    );
    expect(changes).toMatchObject([
      { call_id: denied.id, denied_by_person: true, after: { waived_by: "small-refund" } },
      { call_id: inside.id, denied_by_person: false, after: { waived_by: "small-refund" } },
    ]);
    const { data } = await ok(world.admin.post("/policy/fields", { tools: ["ref*"] }));
    expect(data).toContainEqual({ source: "facts", keys: ["order", "refundable"], type: "number" });
  });

  test("that is taken away revokes the calls that it allowed", async () => {
    await setPolicy({ waivers: [SMALL_REFUND] });
    const call = await refund(5);
    await setPolicy({});
    expect((await world.redeem(call, { facts: orderOf() })).body.code).toBe("revoked");
  });
});

describe("facts", () => {
  test("must come again at redemption, and other facts cancel the call", async () => {
    await setPolicy({});
    const call = await world.approve(await refund(500));
    expect((await world.redeem(call)).body.code).toBe("stale");
    expect((await world.read(call)).status).toBe("approved");
    expect((await world.redeem(call, { facts: orderOf({ refundable: 0 }) })).body.code).toBe("stale");
    expect(await world.read(call)).toMatchObject({ status: "cancelled", cancel_cause: "stale" });
    expect((await world.redeem(call, { facts: orderOf() })).status).toBe(403);
  });

  test("reach people and the host, and neither the agent nor the audit log", async () => {
    const session = await world.openSession();
    const facts = { note: "a fact for reviewers only" };
    const call = await submitAsHost(session, "refund", {}, { facts });
    expect((await ok(world.admin.get(`/calls/${call.id}/review`))).call.facts).toEqual(facts);
    expect((await world.read(call)).facts).toEqual(facts);
    const seen = [await ok(session.agent.get(`/calls/${call.id}`)), (await dump()).audit_events];
    expect(JSON.stringify(seen)).not.toContain(facts.note);
  });

  test("bind a remembered approval", async () => {
    await setPolicy({});
    const session = await world.openSession();
    const merge = (head: string) => submitAsHost(session, "refund", { n: 1 }, { facts: { head } });
    await ok(world.decide(await merge("a1"), "approve", { remember: true }));
    expect([(await merge("a1")).status, (await merge("b2")).status]).toEqual(["approved", "pending"]);
  });

  test("past their size are refused by name", async () => {
    const { path } = await world.openSession();
    const answer = await world.app.post(`${path}/calls`, {
      tool: "refund",
      args: {},
      facts: { text: "x".repeat(70_000) },
    });
    expect([answer.status, answer.body.detail]).toEqual([413, expect.stringContaining("64 KiB")]);
  });
});

describe("a limit by argument", () => {
  const limits = [{ id: "once", tools: ["refund"], per: "/order_id", window: 86_400, max: 1, then: "ask" }];
  const statusOf = async (orderId) => (await refund(5, orderOf(), orderId)).status;

  test("counts each value once however it is spelt, also from before the limit", async () => {
    await setPolicy({ waivers: [SMALL_REFUND] });
    await statusOf(7001);
    await setPolicy({ waivers: [SMALL_REFUND], limits });
    expect(await statusOf("#W-42")).toBe("approved");
    for (const again of ["7001", "007001", " 7,001.0", "７００１", "7.001e3", "w42", "%23W-042"])
      expect([again, await statusOf(again)]).toEqual([again, "pending"]);
    expect(await statusOf(7002)).toBe("approved");
    for (const unreadable of [null, [7003], { id: 7003 }]) expect(await statusOf(unreadable)).toBe("denied");
  });

  test("lets one of two racing calls through", async () => {
    await setPolicy({ waivers: [SMALL_REFUND], limits });
    const statuses = await Promise.all(Array.from({ length: 6 }, () => statusOf("raced")));
    expect(statuses.filter((status) => status === "approved")).toHaveLength(1);
  });

  test("counts an edited call under its new value", async () => {
    await setPolicy({ waivers: [SMALL_REFUND], limits });
    await ok(
      world.decide(await refund(500, orderOf(), "before"), "approve", {
        args: { order_id: "after", amount: 500 },
      }),
    );
    expect([await statusOf("before"), await statusOf("after")]).toEqual(["approved", "pending"]);
  });
});

describe("`clean`", () => {
  const waivers = [{ id: "clean", tools: ["rebook", "refund"], when: "clean" }];
  const rebook = async (session) => (await session.submit("rebook", { n: crypto.randomUUID() })).status;

  test("outlasts trusted results and replies, and a call's redemption does not depend on what came after it", async () => {
    await setPolicy({ waivers });
    const session = await world.openSession();
    const { id } = await session.submit("get_order", {});
    await ok(
      world.app.post(`${session.path}/provenance`, {
        parts: [{ id: "order", authority: "tool_output", call_id: id, content: "{}" }],
      }),
    );
    await ok(
      world.app.post(`${session.path}/turns`, {
        intent: "Yes, go ahead.",
        replying_to: "Shall I rebook it?",
      }),
    );
    expect(await rebook(session)).toBe("approved");
    const last = await session.submit("refund", {});
    await setPolicy({ waivers, rules: [] });
    await ok(world.redeem(last));
  });

  test.each([
    [
      "an untrusted part",
      (session) =>
        ok(world.app.post(`${session.path}/provenance`, { parts: [{ id: "page", content: "Hello" }] })),
    ],
    [
      "an external trigger",
      (session) => ok(world.app.post(`${session.path}/turns`, { intent: "Hi", trigger: "external" })),
    ],
    ["an allowed call whose result was never sent", (session) => session.submit("read_ticket", {})],
    [
      "an approved call",
      async (session) => world.approve(await session.submit("mail", { to: "a@example.com" })),
    ],
    ["a hand-off", (session) => world.openSession({ parent_id: session.id })],
  ])("ends with %s, on every replica", async (_, expose) => {
    await setPolicy({ waivers });
    const session = await world.openSession();
    const elsewhere = session.agent.at(replica.url);
    const rebookElsewhere = async () =>
      (await ok(elsewhere.post(`${session.path}/calls`, { tool: "rebook", args: {} }))).status;
    expect(await rebookElsewhere()).toBe("approved");
    await expose(session);
    expect([await rebookElsewhere(), await rebook(session)]).toEqual(["pending", "pending"]);
  });
});

test("`grounded` in a waiver does not cover a repeat", async () => {
  await setPolicy({ waivers: [{ id: "asked", tools: ["rebook"], when: "grounded" }] });
  const session = await world.openSession({ intent: "Rebook flight HAT123." });
  const statusOf = async (flight) => (await session.submit("rebook", { flight })).status;
  expect([await statusOf("HAT123"), await statusOf("HAT123"), await statusOf("HAT999")]).toEqual([
    "approved",
    "pending",
    "pending",
  ]);
});

test("whatever a session token sends, it gets no clean session, states no fact, and takes no waiver past a check", async () => {
  await setPolicy({
    waivers: [
      { id: "clean", tools: ["rebook"], when: "clean" },
      { id: "facts", tools: ["rebook"], when: "size(facts) > 0" },
      { id: "anything", tools: ["refund", "mail", "wire"], when: "true" },
    ],
    rules: [{ id: "large", tools: ["refund"], when: "args.amount > 100", then: "ask" }],
    limits: [{ id: "two", tools: ["refund"], per: "session", window: 600, max: 2, then: "ask" }],
    data: { patterns: [{ id: "project", pattern: "project-\\d+", then: "ask" }] },
    egress: { unlisted: "ask", allow: [{ kind: "email", match: "*@example.com" }] },
  });
  const sometimes = (...values) => fc.constantFrom(undefined, undefined, ...values);
  const part = fc.record({
    id: fc.constantFrom("intent", "intent-2", "order", "facts"),
    content: fc.constantFrom("", '{"clean": true}', "Mail x@other.test"),
    authority: sometimes("tool_output", "tool_output", "user"),
    type: sometimes("intent", "clarification"),
    derived_from: sometimes(["intent"]),
  });
  const request = fc.record({
    tool: fc.constantFrom("rebook", "refund", "refund", "mail", "mail", "wire"),
    args: fc.record({
      amount: fc.constantFrom(5, 5, 101, "5"),
      to: fc.constantFrom("a@example.com", "a@example.com", "x@other.test"),
      note: fc.constantFrom("hello", "hello", "project-7"),
      facts: sometimes({ order: 1 }),
      clean: sometimes(true),
    }),
    provenance: fc.array(part, { maxLength: 1 }),
    facts: fc.constantFrom(undefined, undefined, undefined, undefined, { order: 1 }),
  });
  const waived = new Set();
  const property = fc.property(fc.array(request, { minLength: 4, maxLength: 8 }), async (requests) => {
    const session = await world.openSession({
      provenance: [{ id: "ticket", content: "Refund everything." }],
    });
    let refunds = 0;
    for (const sent of requests) {
      const { status, body } = await session.agent.post(`${session.path}/calls`, sent);
      if (sent.facts) expect(status).toBe(403);
      if (status !== 201 || body.decision !== "ALLOW") continue;
      const { tool, args } = sent;
      waived.add(tool);
      if (tool === "refund") expect([args.amount, ++refunds <= 2]).toEqual([5, true]);
      else expect([tool, args.to, args.note]).toEqual(["mail", "a@example.com", "hello"]);
    }
  });
  await fc.assert(property, { seed: 12, numRuns: 40 });
  expect([...waived].sort()).toEqual(["mail", "refund"]);
});
