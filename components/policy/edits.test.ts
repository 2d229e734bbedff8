import { describe, expect, test } from "vitest";
import { withoutTool, withStarter, withTool, withWaiver } from "./edits";

const policy = {
  tools: { pay: { effect: "send" }, read: { effect: "read" } },
  agents: { bot: { tools: ["pay", "read"] } },
  rules: [{ id: "only", tools: ["pay"] }, { id: "both", tools: ["pay", "read"] }, { id: "all" }],
  waivers: [{ id: "small", tools: ["pay"], when: "args.amount < 5" }],
  limits: [{ id: "daily", tools: ["pay"] }],
  egress: { allow: [{ match: "a", tool: "pay" }, { match: "b" }] },
  extra: { kept: true },
};

test("everything that names a tool follows its new name", () => {
  const expected = JSON.parse(JSON.stringify(policy).replaceAll('"pay"', '"transfer"'));
  expect(withTool(policy, "pay", ["transfer", policy.tools.pay])).toEqual(expected);
});

test("removing a tool never widens a rule or an allowlist entry to all tools", () => {
  expect(withoutTool(policy, "pay")).toEqual({
    tools: { read: { effect: "read" } },
    agents: { bot: { tools: ["read"] } },
    rules: [{ id: "both", tools: ["read"] }, { id: "all" }],
    waivers: [],
    limits: [],
    egress: { allow: [{ match: "b" }] },
    extra: { kept: true },
  });
});

describe("with patterns", () => {
  const tools = { "git_*": { effect: "read" }, git_push: { effect: "write" } };
  const naming = (name) => ({
    tools,
    agents: { bot: { tools: [name] } },
    rules: [{ id: "rule", tools: [name] }],
    waivers: [{ id: "waiver", tools: [name] }],
    data: { allow: [{ detector: "jwt", tools: [name] }] },
  });
  const named = ({ agents, rules, waivers, data }) =>
    [agents.bot, rules[0], waivers[0], data.allow[0]].map((item) => item?.tools.join());

  test("a tool that falls under a pattern once removed keeps its rules, and loses its waivers", () => {
    expect(named(withoutTool(naming("git_push"), "git_push"))).toEqual([
      "",
      "git_push",
      undefined,
      undefined,
    ]);
  });

  test("the tools that a removed pattern covered keep what they had", () => {
    expect(named(withoutTool(naming("git_*"), "git_*"))).toEqual([
      "git_push",
      "git_*",
      "git_push",
      "git_push",
    ]);
  });

  test("a tool that is renamed out of a pattern takes its rules along", () => {
    const renamed = withTool(naming("git_p*"), "git_push", ["push", tools.git_push]);
    expect(named(renamed)).toEqual(Array(4).fill("git_p*,push"));
  });
});

test("a starter overwrites nothing, brings its tool's rule, and is added once", () => {
  const starter = {
    tools: { pay: { effect: "read" }, refund: { effect: "send" } },
    agents: { bot: { tools: ["refund"] } },
    rules: [{ id: "only", tools: ["refund"] }],
    waivers: [
      { id: "small", tools: ["refund"], when: "clean" },
      { id: "loosens-my-tool", tools: ["pay"], when: "clean" },
    ],
    egress: { unlisted: "ask" },
  };
  const merged = withStarter(policy, starter);
  expect(merged).toEqual({
    ...policy,
    tools: { ...policy.tools, refund: { effect: "send" } },
    rules: [...policy.rules, { id: "only-2", tools: ["refund"] }],
    waivers: [...policy.waivers, { id: "small-2", tools: ["refund"], when: "clean" }],
  });
  expect(withStarter(merged, starter)).toEqual(merged);
});

test("a newer starter brings its agent the new tools, and waivers for the tools that are still its own", () => {
  const tools = {
    edit: { effect: "write", description: "Edit" },
    run: { effect: "write", description: "Run" },
  };
  const earlier = {
    tools: { ...tools, run: { ...tools.run, reviewers: { quorum: 2 } } },
    agents: { bot: { tools: ["edit"] } },
  };
  const waivers = ["edit", "run"].map((id) => ({ id, tools: [id], when: "clean" }));
  const starter = {
    tools: { ...tools, more: {} },
    agents: { bot: { tools: ["edit", "run", "more"] } },
    waivers,
  };
  expect(withStarter(earlier, starter)).toEqual({
    tools: { ...earlier.tools, more: {} },
    agents: { bot: { tools: ["edit", "more"] } },
    waivers: [waivers[0]],
  });
});

test("a waiver is added once, and replaces none", () => {
  const waiver = { id: "small", tools: ["pay"], when: "clean" };
  const added = withWaiver(policy, waiver);
  expect(added.waivers).toEqual([...policy.waivers, { ...waiver, id: "small-2" }]);
  expect(withWaiver(added, waiver)).toEqual(added);
});
