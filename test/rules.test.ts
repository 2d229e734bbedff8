// biome-ignore-all lint/suspicious/noThenProperty: `then` is a field of the policy
import { describe, expect, test } from "vitest";
import { ok } from "./support/client";
import { serveWorld } from "./support/serve-world";

const tools = { pay: { effect: "send", approval: "never" }, wire: { effect: "send" } };
const base = { tools, agents: { bot: { tools: ["pay", "wire"] } } };
const { server, world } = await serveWorld(base);
const save = (more: object) => ok(world.admin.put("/policy", { ...base, ...more }));
const newcomer = (principal = {}) =>
  world.openSession({ principal: { id: crypto.randomUUID(), ...principal } });

describe("rules", () => {
  const large = {
    id: "large",
    tools: ["pay"],
    when: "args.amount > 10000",
    then: "ask",
    quorum: 2,
    group: "finance",
  };

  test.each([
    { amount: "20000" },
    { amount: [20000] },
    { amount: null },
    {},
    { amount: { $typeName: "google.protobuf.DoubleValue", value: 1 } },
  ])("%j makes the rule error, which denies and names it", async (args) => {
    await save({ rules: [large] });
    const call = await (await newcomer()).submit("pay", args);
    expect(call).toMatchObject({
      decision: "DENY_POLICY",
      confirmation_id: null,
      reasons: [{ rule: "large" }],
    });
  });

  test("a quorum of two needs two people of the group, and one denial ends it", async () => {
    await save({ rules: [large] });
    const session = await newcomer();
    await ok(world.redeem(await session.submit("pay", { amount: 10000 })));
    const [first, second] = [
      await server.addPerson({ groups: ["finance"] }),
      await server.addPerson({ groups: ["finance"] }),
    ];
    const call = await session.submit("pay", { amount: 10000.01 });
    await world.decide(call, "approve");
    expect((await world.approve(call, first)).status).toBe("pending");
    expect((await world.decide(call, "approve", {}, first)).status).toBe(409);
    await ok(world.redeem(await world.approve(call, second)));

    const refused = await session.submit("pay", { amount: 20000 });
    await ok(world.decide(refused, "approve", {}, first));
    await ok(world.decide(refused, "deny", {}, second));
    expect(await world.read(refused)).toMatchObject({ status: "denied", confirmation_id: null });
  });

  test("an edit into another group's call waits for that group", async () => {
    await save({ rules: [{ ...large, tools: ["wire"], quorum: 1 }] });
    const call = await (await newcomer()).submit("wire", { amount: 5 });
    const edit = { args: { amount: 20000 } };
    const edited = await ok(world.decide(call, "approve", edit, await server.addPerson()));
    expect(edited).toMatchObject({ status: "pending", ...edit });
    await ok(world.redeem(await world.approve(edited, await server.addPerson({ groups: ["finance"] }))));
  });

  test("a rule sees origins, taint and the principal, and a remembered approval does not waive it", async () => {
    await save({
      rules: [
        {
          id: "r",
          when: 'tainted && origins["/to"] != "trusted" && !("boss" in principal.roles)',
          then: "ask",
        },
      ],
    });
    const provenance = [{ id: "bill", content: "Pay ACME-1234" }];
    const submit = async (principal = {}, more = {}) =>
      (await newcomer(principal)).submit("pay", { to: "ACME-1234" }, more);
    expect((await submit()).decision).toBe("ALLOW");
    expect((await submit({ roles: ["boss"] }, { provenance })).decision).toBe("ALLOW");
    expect((await world.decide(await submit({}, { provenance }), "approve", { remember: true })).status).toBe(
      422,
    );
  });

  test("a role that the host takes away after approval stops the redemption", async () => {
    await save({ rules: [{ id: "payers", when: '!("payer" in principal.roles)', then: "deny" }] });
    const open = (roles: string[]) =>
      world.openSession({ external_id: "thread", principal: { id: "p", roles } });
    const call = await (await open(["payer"])).submit("pay", {});
    await open([]);
    expect((await world.redeem(call)).body.code).toBe("revoked");
  });

  test.each([
    [{ when: "args.amount >" }, "/rules/0/when"],
    [{ when: "arg.amount > 1" }, "/rules/0/when"],
    [{ when: "args.to.endswith('x')" }, "/rules/0/when"],
    [{ tools: ["pya"] }, "/rules/0/tools/0"],
  ])("%j cannot be saved", async (fault, path) => {
    const answer = await world.admin.put("/policy", { ...base, rules: [{ ...large, ...fault }] });
    expect(answer).toMatchObject({ status: 422, body: { errors: [{ path }] } });
  });
});

describe("limits", () => {
  const daily = {
    id: "daily",
    tools: ["pay", "wire"],
    sum: "/amount",
    per: "principal",
    window: 86400,
    max: 50000,
    then: "ask",
  };

  test("fifty racing payments of 9,999, over sessions and replicas, allow five", async () => {
    await save({ limits: [daily] });
    const { url } = await server.addReplica();
    const principal = { id: "racer" };
    const sessions = await Promise.all(Array.from({ length: 10 }, () => world.openSession({ principal })));
    expect((await sessions[0].submit("pay", { amount: -1e6 })).status).toBe("pending");
    const calls = await Promise.all(
      Array.from({ length: 50 }, (_, n) => {
        const { agent, path } = sessions[n % 10];
        return ok(
          (n % 3 ? agent : agent.at(url)).post(`${path}/calls`, { tool: "pay", args: { amount: 9999 } }),
        );
      }),
    );
    expect(calls.filter((call) => call.decision === "ALLOW")).toHaveLength(5);
    expect((await (await newcomer()).submit("pay", { amount: 9999 })).decision).toBe("ALLOW");
  });

  test("sums are exact, count earlier calls, forget withdrawn ones and refuse what is no number", async () => {
    await save({});
    const session = await newcomer();
    await session.submit("pay", { amount: 0.1 });
    await save({ limits: [{ ...daily, max: 0.3, then: "deny" }] });
    const last = await session.submit("pay", { amount: 0.2 });
    expect(last.decision).toBe("ALLOW");
    expect((await session.submit("pay", { amount: 0.01 })).decision).toBe("DENY_POLICY");
    await ok(session.agent.delete(`/calls/${last.id}`));
    expect((await session.submit("pay", { amount: "0.01" })).decision).toBe("DENY_POLICY");
    expect((await session.submit("pay", { amount: 0.01 })).decision).toBe("ALLOW");
  });

  test("calls that waited together cannot be approved past a limit", async () => {
    await save({ limits: [{ ...daily, sum: undefined, max: 2, then: "deny" }] });
    const calls = await Promise.all(
      Array.from({ length: 6 }, async () => (await newcomer({ id: "queue" })).submit("wire", {})),
    );
    const answers = await Promise.all(calls.map((call) => world.decide(call, "approve")));
    expect(answers.map((answer) => answer.status).sort()).toEqual([200, 200, 409, 409, 409, 409]);
  });

  test("the window moves on", async () => {
    await save({ limits: [{ ...daily, sum: undefined, max: 1, window: 1, then: "deny" }] });
    const session = await newcomer();
    await session.submit("pay", {});
    await new Promise((resolve) => setTimeout(resolve, 1050));
    expect((await session.submit("pay", {})).decision).toBe("ALLOW");
  });
});

test("a preview lists the calls that a draft would change, and the playground names the step", async () => {
  const { version } = await save({});
  const session = await newcomer();
  const [, large] = [
    await session.submit("pay", { amount: 5 }),
    await session.submit("pay", { amount: 500 }),
  ];
  const policy = { ...base, rules: [{ id: "cap", when: "args.amount > 100", then: "deny" }] };
  expect(await ok(world.admin.post("/policy/preview?limit=2", policy))).toMatchObject({
    replayed: 2,
    changes: [{ call_id: large.id, before: { decision: "ALLOW" }, after: { decision: "DENY_POLICY" } }],
  });
  for (const subject of [
    { call_id: large.id },
    { call: { agent: "bot", tool: "pay", args: { amount: 500 } } },
  ]) {
    const { steps } = await ok(world.admin.post("/policy/explain", { policy, ...subject }));
    expect(steps.map((step) => step.result).slice(0, 5)).toEqual(["pass", "pass", "pass", "deny", "skipped"]);
  }
  expect((await ok(world.admin.get("/policy/versions?limit=1"))).data[0].version).toBe(version);
  await ok(world.redeem(large));
  await save(policy);
  const without = { tools: { wire: tools.wire }, agents: { bot: { tools: ["wire"] } } };
  const { changes } = await ok(world.admin.post("/policy/preview?limit=2", without));
  expect(changes.map(({ before }) => before.decision)).toEqual(["ALLOW"]);
});

test("a rule or limit that reads an argument which the schema lacks is warned of", async () => {
  const pay = { effect: "write", args: { type: "object", properties: { amount: { type: "number" } } } };
  const rules = ["args.amont > 1", "args.amount > 1", "has(args.fee) && args.fee > 1"].map((when) => ({
    id: when,
    when,
    then: "deny",
  }));
  const limits = [{ id: "cap", sum: "/amont", window: 60, max: 1, then: "deny" }];
  const { warnings } = await ok(
    world.admin.post("/policy/check", { tools: { pay }, agents: {}, rules, limits }),
  );
  expect(warnings.map(({ path }) => path)).toEqual(["/rules/0/when", "/limits/0/sum"]);
});
