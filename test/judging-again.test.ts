// biome-ignore-all lint/suspicious/noThenProperty: `then` is a field of the policy
import { afterEach, describe, expect, test, vi } from "vitest";
import { ok } from "./support/client";
import { policyWith, serveWorld } from "./support/serve-world";

const BASE = policyWith({
  pay: { effect: "write" },
  look: { effect: "read" },
  wire: { effect: "write", reviewers: { group: "support" } },
});
const { server, world } = await serveWorld(BASE);
const setPolicy = (more: object) => ok(world.admin.put("/policy", { ...BASE, ...more }));
const reviewOf = (call, person = world.admin) => ok(person.get(`/calls/${call.id}/review`));
const stepClock = (seconds: number) =>
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + seconds * 1000, shouldAdvanceTime: true });
const newSession = (principal = {}) =>
  world.openSession({ principal: { id: crypto.randomUUID(), ...principal } });
afterEach(() => void vi.useRealTimers());

describe("a rule on the clock", () => {
  const closesSoon = (then = "deny") => ({
    id: "closed",
    when: `now > timestamp("${new Date(Date.now() + 60_000).toISOString()}")`,
    then,
  });

  test("refuses the approval of calls that were held before it came true", async () => {
    await setPolicy({ rules: [closesSoon()], limits: [{ id: "one", window: 3600, max: 1, then: "deny" }] });
    const session = await newSession();
    const held = [await session.submit("pay", { n: 1 }), await session.submit("pay", { n: 2 })];
    stepClock(120);
    for (const call of held) {
      expect((await world.decide(call, "approve")).status).toBe(409);
      expect(await world.read(call)).toMatchObject({ status: "pending", confirmation_id: null });
      expect(await reviewOf(call)).toMatchObject({
        can_approve: false,
        can_deny: true,
        refusals: [{ rule: "closed" }],
      });
    }
    await ok(world.decide(held[0], "deny"));
  });

  test("refuses the redemption of calls that were approved or allowed before", async () => {
    await setPolicy({ rules: [closesSoon()] });
    const session = await newSession();
    const calls = [await world.approve(await session.submit("pay", {})), await session.submit("look", {})];
    await ok(world.redeem(await session.submit("look", { early: true })));
    stepClock(120);
    for (const call of calls) {
      expect((await world.redeem(call)).body).toMatchObject({
        code: "revoked",
        detail: expect.stringContaining("“closed”"),
      });
      expect((await reviewOf(call)).refusals).toMatchObject([{ rule: "closed" }]);
    }
  });

  test("that now asks stops an allowed call, and not one that a person approved", async () => {
    await setPolicy({ rules: [closesSoon("ask")] });
    const session = await newSession();
    const [allowed, approved] = [
      await session.submit("look", {}),
      await world.approve(await session.submit("pay", {})),
    ];
    stepClock(120);
    expect((await world.redeem(allowed)).body.code).toBe("revoked");
    await ok(world.redeem(approved));
  });
});

test.each([
  ["a rule", { rules: [{ id: "no", when: "args.amount > 5", then: "deny" }] }],
  ["a schema", { tools: { ...BASE.tools, pay: { effect: "write", args: { required: ["memo"] } } } }],
  ["the agent's tools", { agents: { "support-bot": { tools: ["look"] } } }],
  ["a data pattern", { data: { patterns: [{ id: "payee", pattern: "acme", then: "deny" }] } }],
])("a held call that %s now denies cannot be approved", async (_, change) => {
  await setPolicy({});
  const call = await (await newSession()).submit("pay", { amount: 10, to: "acme" });
  await setPolicy(change);
  expect((await world.decide(call, "approve")).status).toBe(409);
  expect((await world.read(call)).status).toBe("pending");
  expect((await reviewOf(call)).refusals).not.toEqual([]);
  await setPolicy({});
  await ok(world.redeem(await world.approve(call)));
});

test("a held call that a newer rule denies can be edited into one that it lets through", async () => {
  await setPolicy({});
  const call = await (await newSession()).submit("pay", { amount: 10 });
  await setPolicy({ rules: [{ id: "no", when: "args.amount > 5", then: "deny" }] });
  await ok(world.decide(call, "approve", { args: { amount: 5 } }));
  expect((await ok(world.redeem(await world.read(call)))).args).toEqual({ amount: 5 });
});

test.each([-5, 0, 5])(
  "a role that is taken away %i s off the clock revokes an earlier call",
  async (seconds) => {
    await setPolicy({ rules: [{ id: "role", when: "!('payer' in principal.roles)", then: "deny" }] });
    const thread = { external_id: crypto.randomUUID() };
    const session = await world.openSession({ ...thread, principal: { id: "p", roles: ["payer"] } });
    const call = await session.submit("look", {});
    stepClock(seconds);
    await world.openSession({ ...thread, principal: { id: "p", roles: [] } });
    expect((await world.redeem(call)).body.code).toBe("revoked");
  },
);

// Admins, since a reviewer cannot even read a call for which they do not count.
const owner = await server.addPerson({ role: "admin", groups: ["support"] });
const [outsider, support] = [
  await server.addPerson({ role: "admin" }),
  await server.addPerson({ groups: ["support"] }),
];
const finance = [
  await server.addPerson({ groups: ["finance"] }),
  await server.addPerson({ groups: ["Finance"] }),
];

describe("only people who count approve or edit", () => {
  const holdUnder = async (rule: object, tool = "pay") => {
    await setPolicy({ rules: [{ id: "large", when: "args.amount > 100", then: "ask", quorum: 2, ...rule }] });
    return (await newSession({ email: owner.person.email })).submit(tool, { to: "acme", amount: 500 });
  };

  test.each([
    [{ exclude_principal: true }, owner],
    [{ group: "finance" }, outsider],
    [{ group: "finance", quorum: 1 }, outsider],
  ])("under a rule with %j", async (rule, excluded) => {
    const call = await holdUnder(rule);
    for (const edit of [{}, { args: { to: "me", amount: 900 } }, { args: { to: "me", amount: 1 } }])
      expect((await world.decide(call, "approve", edit, excluded)).status).toBe(403);
    expect(await reviewOf(call, excluded)).toMatchObject({
      call: { status: "pending", args: call.args },
      votes: [],
      barred: expect.any(String),
      can_approve: false,
      still_needed: [{ quorum: 2, ...rule }],
    });
    await ok(world.decide(call, "deny", {}, excluded));
  });

  test("the tally says who is still needed", async () => {
    const call = await holdUnder({ group: "finance" }, "wire");
    const needed = async () =>
      (await reviewOf(call)).still_needed.map(({ group, quorum }) => `${quorum} ${group}`);
    expect(await needed()).toEqual(["1 support", "2 finance"]);
    await ok(world.decide(call, "approve", {}, support));
    expect((await world.decide(call, "approve", {}, owner)).status).toBe(409);
    await ok(world.decide(call, "approve", {}, finance[0]));
    expect(await needed()).toEqual(["1 finance"]);
    await ok(world.redeem(await world.approve(call, finance[1])));
  });

  test("an edit sheds no approval that a newer rule has added", async () => {
    await setPolicy({});
    const call = await (await newSession()).submit("pay", { amount: 500 });
    await setPolicy({ rules: [{ id: "large", when: "args.amount > 100", then: "ask", quorum: 2 }] });
    expect((await ok(world.decide(call, "approve", { args: { amount: 1 } }))).status).toBe("pending");
  });
});
