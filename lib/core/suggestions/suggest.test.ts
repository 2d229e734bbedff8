import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Budget } from "@/lib/core/gate/budget";
import { decide } from "@/lib/core/gate/decide";
import { examine } from "@/lib/core/gate/examine";
import { compilePolicy } from "@/lib/core/policy/compile";
import { celToClauses } from "@/lib/core/policy/conditions";
import { findProblems } from "@/lib/core/policy/find-problems";
import { holds } from "@/test/support/properties";
import { accept } from "./accept";
import { suggestFor } from "./suggest";

let serial = 0;

function past(args, more = {}) {
  const id = String(++serial);
  const call = { id, session: id, agent: "bot", principal: { id: "ann" }, createdAt: new Date(0), ahead: 0 };
  return { ...call, args, clean: false, standing: "approved", origins: new Map(), ...more };
}

function examined(policy, tool, { agent, principal, args, facts, clean, createdAt: now }) {
  const budget = new Budget(Number.POSITIVE_INFINITY);
  const question = {
    session: { agent, principal, hasTool: true },
    tool,
    turn: 1,
    now,
    grants: [],
    facts,
    clean,
  };
  const material = { policy, args, argsLength: 0, parts: () => [], budget, readingBudget: budget };
  return { question, findings: examine(material, question) };
}

function advise(draft, tool, calls, denied = [], unchecked = 0) {
  const court = {
    examine: async (policy, call) => examined(policy, tool, call),
    totals: async (limits) => Object.fromEntries(limits.map(({ counter }) => [counter, "0"])),
  };
  return suggestFor(court, compilePolicy(draft, 1), { tool, calls, denied, unchecked });
}

/** With no limit in the way. */
function runs(document, tool, call) {
  const policy = compilePolicy({ ...document, limits: [] }, 1);
  const control = { policy, killSwitches: [] };
  return decide({ control, ...examined(policy, tool, call), history: { grantIds: [] } }).decision === "ALLOW";
}

function draftWith(tool, definition = {}, egress = { unlisted: "ask" }) {
  return {
    tools: { [tool]: { effect: "write", internal: true, ...definition } },
    agents: { bot: { tools: [tool] } },
    egress,
  };
}

/** Accepts all that is suggested, and says which calls then run. */
async function learn(draft, calls, ...denials) {
  const [tool] = Object.keys(draft.tools);
  const advice = await advise(draft, tool, calls, ...denials);
  const learnt = advice.data.reduce(accept, draft);
  expect(findProblems(learnt)).toEqual([]);
  for (const { when } of learnt.waivers ?? []) expect(celToClauses(when)).toBeDefined();
  const why = advice.withheld.map(({ reason }) => reason).join(" ");
  return { ...advice, learnt, why, lets: (args, more) => runs(learnt, tool, past(args, more)) };
}

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const MAIL = {
  effect: "send",
  internal: false,
  destinations: ["/to", "/cc"].map((path) => ({ path, kind: "email" })),
};
const mail = (to, index = 0) => ({ to: [to], subject: `Week ${index}`, body: `Report ${index}` });

describe("a waiver", () => {
  const facts = (more = {}) => ({
    facts: { order: { customer: "ann", refundable: 60, status: "paid", ...more } },
  });
  const refund = (amount, more = {}) => ({
    order_id: `A-${serial}`,
    amount,
    reason: `Broken ${serial}`,
    ...more,
  });
  const refunds = (more) => [10, 20, 30, 40, 50].map((amount) => past(refund(amount), more));

  test("bounds an amount at both ends, by the facts, and for the principal's own records", async () => {
    const { data, lets, learnt } = await learn(draftWith("refund"), refunds(facts()));
    expect(data).toMatchObject([{ kind: "waiver", spared: 5, free: ["reason"], evidence: { approved: 5 } }]);
    expect(learnt.limits).toMatchObject([
      { per: "session", max: 1 },
      { per: "/order_id", max: 1 },
    ]);
    expect(lets(refund(25), facts())).toBe(true);
    for (const args of [refund(51), refund(-5), refund("25"), refund(25, { to: "other" })])
      expect(lets(args, facts())).toBe(false);
    for (const more of [
      {},
      facts({ customer: "bob" }),
      facts({ refundable: 20 }),
      facts({ status: "refunded" }),
    ])
      expect(lets(refund(25), more)).toBe(false);
    expect((await advise(learnt, "refund", refunds(facts()))).data).toEqual([]);
  });

  test("does not count a second refund of one order as spared", async () => {
    const calls = refunds(facts());
    const { data } = await learn(draftWith("refund"), [past(calls[1].args, facts()), ...calls]);
    expect(data).toMatchObject([{ spared: 5, evidence: { approved: 6 } }]);
  });

  test("leaves a target free only in a clean session, and says so", async () => {
    expect(await learn(draftWith("refund"), refunds())).toMatchObject({
      data: [],
      why: expect.stringMatching(/nothing bounds order_id/),
    });
    const { data, lets } = await learn(draftWith("refund"), refunds({ clean: true }));
    expect(data).toMatchObject([{ free: ["order_id", "reason"] }]);
    const tried = [lets(refund(25), { clean: true }), lets(refund(25)), lets(refund(99), { clean: true })];
    expect(tried).toEqual([true, false, false]);
  });

  test("is drawn in below a denied amount, or withheld if a denial cannot be checked", async () => {
    const { lets, data } = await learn(draftWith("refund"), refunds(facts()), [past(refund(45), facts())]);
    expect([lets(refund(40), facts()), lets(refund(45), facts())]).toEqual([true, false]);
    expect(data[0].cautions.join()).toContain("1 denied call");
    const unchecked = await learn(draftWith("refund"), refunds(facts()), [], 1);
    expect(unchecked).toMatchObject({
      data: [],
      why: expect.stringMatching(/cannot be checked against 1 denied call/),
    });
  });

  test("pairs no values that were approved only apart", async () => {
    const pairs = [
      ["staging", "restart"],
      ["prod", "status"],
    ];
    const calls = pairs.flatMap(([environment, action]) => times(3, () => past({ environment, action })));
    const { lets } = await learn(draftWith("operate"), calls);
    expect(lets({ environment: "prod", action: "status" })).toBe(true);
    expect(lets({ environment: "prod", action: "restart" })).toBe(false);
  });

  test("takes no range from a few observed sessions, nor a value from planted text", async () => {
    const observed = (amount, queue, origin) =>
      past(
        { queue, amount },
        {
          standing: "observed",
          origins: new Map([
            ["/queue", origin],
            ["/amount", "model"],
          ]),
        },
      );
    const { data, lets } = await learn(draftWith("top_up"), [
      ...times(12, (index) => observed(10 + (index % 3), "main", "trusted")),
      ...times(2, () => observed(9000, "main", "trusted")),
      ...times(8, () => observed(10, "theirs", "untrusted")),
    ]);
    expect(data[0].cautions[0]).toContain("only from observed calls");
    const tried = [
      ["main", 12],
      ["main", 13],
      ["theirs", 10],
    ].map(([queue, amount]) => lets({ queue, amount }));
    expect(tried).toEqual([true, false, false]);
  });

  test.each([
    ["one session", "restart", () => past({ service: "web" }, { session: "one" })],
    [
      "a suspect session",
      "restart",
      () => past({ service: "web" }, { standing: "observed", clean: true, isSuspect: true }),
    ],
    [
      "high-risk calls that nobody saw",
      "restart",
      () => past({ service: "web" }, { standing: "observed", clean: true, isHighRisk: true }),
    ],
    ["unanswered calls", "restart", () => past({ service: "web" }, { standing: "undecided" })],
    [
      "a bound on a harmless argument",
      "write_file",
      (index) => past({ path: `/srv/${index}`, mode: "append" }),
    ],
    ["a range of ids", "close_ticket", (index) => past({ ticket_id: index })],
    [
      "a fact that echoes the argument",
      "save",
      (index) => past({ path: `/${index}` }, { facts: { path: `/${index}` } }),
    ],
    ["free content", "add_comment", (index) => past({ issue_id: 7, comment: `Text ${index}` })],
    ["a yes or no alone", "checkout", () => past({ confirm: true })],
    ["no argument", "checkout", () => past({})],
    ["a secret", "log_in", () => past({ user: "ann", password: "hunter2" })],
    [
      "a form with a secret",
      "fill",
      () => past({ fields: ["user", "password"], values: ["ann", "hunter2"] }),
    ],
    ["a card number", "charge", () => past({ source: "4539 1728 0364 9515" })],
    ["free code", "run", (index) => past({ command: `ls ${index}` }, { clean: true })],
    ["a tool that destroys", "delete_repo", () => past({ repo: "acme/shop" })],
  ])("is not drawn from %s", async (_, tool, make) => {
    expect((await learn(draftWith(tool), times(10, make))).data).toEqual([]);
  });
});

describe("an entry", () => {
  test("is for one address, and spares reviews together with a waiver", async () => {
    const { data, lets } = await learn(
      draftWith("send", MAIL),
      times(4, (index) => past(mail("lee@gmail.com", index))),
    );
    expect(data).toMatchObject([
      { entry: { match: "lee@gmail.com", agent: "bot", tool: "send" }, spared: 0, spared_together: 4 },
      { kind: "waiver", free: ["body", "subject"], spared: 0, spared_together: 4 },
    ]);
    const good = mail("lee@gmail.com");
    expect(lets(good)).toBe(true);
    for (const args of [mail("eve@gmail.com"), { ...good, to: [] }, { ...good, attach: "/etc/passwd" }])
      expect(lets(args)).toBe(false);
  });

  test("that anyone can get under is no bound for a waiver", async () => {
    const draft = draftWith("send", MAIL, { allow: [{ kind: "email", match: "*@gmail.com" }] });
    const calls = times(4, () => past(mail("lee@gmail.com")));
    expect(await learn(draft, calls)).toMatchObject({
      data: [],
      why: expect.stringMatching(/anyone can have an address/),
    });
  });

  test.each([
    ["https://docs.acme.example/guide/", ["https://docs.acme.example/guide"]],
    ["https://gist.github.com/acme/", []],
    ["https://acme.github.io/", []],
    ["https://10.0.0.8/", []],
  ])("for pages under %s", async (start, matches) => {
    const draft = draftWith("fetch", { effect: "read", destinations: [{ path: "/url", kind: "url" }] });
    const { data } = await learn(
      draft,
      times(4, (index) => past({ url: start + index })),
    );
    expect(data.map(({ entry }) => entry.match)).toEqual(matches);
  });
});

test.each([
  ["get_order", { id: "A-1" }, "observed", "read"],
  ["get_order", { id: "A-1" }, "refused", "write"],
  ["get_and_delete_order", { id: "A-1" }, "observed", "write"],
  ["get_api_key", { id: "A-1" }, "observed", "write"],
  ["search_db", { query: "DROP TABLE orders" }, "observed", "write"],
  ["get_page", { url: "https://acme.example/" }, "observed", "send"],
])("%s with %j, %s, is guessed to %s", async (tool, args, standing, effect) => {
  const { data } = await advise(
    { tools: {}, agents: {} },
    tool,
    times(3, () => past(args, { standing })),
  );
  expect(data).toMatchObject([{ agent: "bot", definition: { effect }, spared: effect === "read" ? 3 : 0 }]);
});

test("no choice of suggestions, in any number of rounds, lets a denied call through", async () => {
  const often = (usual, ...others) =>
    fc.oneof({ arbitrary: fc.constant(usual), weight: 4 }, fc.constantFrom(...others));
  const call = fc.record({
    args: fc.record({
      to: often(["a@acme.example"], ["b@acme.example"], ["a@acme.example", "c@other.example"]),
      amount: fc.constantFrom(5, 10, 20, 40),
      queue: often("main", "side"),
    }),
    agent: fc.constantFrom("bot", "other"),
    clean: fc.boolean(),
  });
  const draft = fc.record({
    approval: fc.constantFrom("always", "always", "never", undefined),
    unlisted: fc.constantFrom("ask", "deny"),
    allow: fc.subarray([{ kind: "email", match: "*@acme.example" }]),
    agents: fc.subarray(["bot", "other"]),
    waiver: fc.constantFrom("false", "clean", "args.amount < 8"),
    rule: often("false", "args.amount > 30", "size(destinations) > 1 && destinations.all(d, d.listed)"),
  });
  const accepted = new Set();
  const property = fc.property(
    draft,
    fc.array(call, { minLength: 10, maxLength: 14 }),
    fc.array(call, { minLength: 1, maxLength: 2 }),
    fc.iterator(often(true, false)),
    async ({ approval, unlisted, allow, agents, waiver, rule }, approved, refused, dice) => {
      const [calls, denied] = [approved, refused].map((some) =>
        some.map(({ args, ...more }) => past(args, more)),
      );
      let policy = {
        tools: approval ? { pay: { ...MAIL, approval } } : {},
        agents: Object.fromEntries(agents.map((agent) => [agent, { tools: approval ? ["pay"] : [] }])),
        // biome-ignore lint/suspicious/noThenProperty: a rule's field
        rules: [{ id: "own", when: rule, then: "ask" }],
        waivers: [{ id: "own", tools: ["pay"], when: waiver }],
        egress: { unlisted, allow },
      };
      const stopped = denied.filter((one) => !runs(policy, "pay", one));
      for (let round = 0; round < 3; round++) {
        const { data } = await advise(policy, "pay", calls, denied);
        const all = data.reduce(accept, policy);
        const chosen = data.filter(() => dice.next().value);
        policy = chosen.reduce(accept, policy);
        for (const { kind } of chosen) accepted.add(kind);
        expect(stopped.filter((one) => runs(policy, "pay", one) || runs(all, "pay", one))).toEqual([]);
      }
    },
  );
  await holds(property, 120);
  expect(accepted.size).toBe(3);
});
