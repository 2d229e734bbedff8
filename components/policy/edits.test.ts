import { expect, test } from "vitest";
import { withoutTool, withStarter, withTool } from "./edits";

const policy = {
  tools: { pay: { effect: "send" }, read: { effect: "read" } },
  agents: { bot: { tools: ["pay", "read"] } },
  rules: [{ id: "only", tools: ["pay"] }, { id: "both", tools: ["pay", "read"] }, { id: "all" }],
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
    limits: [],
    egress: { allow: [{ match: "b" }] },
    extra: { kept: true },
  });
});

test("a starter overwrites nothing, brings its tool's rule, and is added once", () => {
  const starter = {
    tools: { pay: { effect: "read" }, refund: { effect: "send" } },
    agents: { bot: { tools: ["refund"] } },
    rules: [{ id: "only", tools: ["refund"] }],
    egress: { unlisted: "ask" },
  };
  const merged = withStarter(policy, starter);
  expect(merged).toEqual({
    ...policy,
    tools: { ...policy.tools, refund: { effect: "send" } },
    rules: [...policy.rules, { id: "only-starter", tools: ["refund"] }],
  });
  expect(withStarter(merged, starter)).toEqual(merged);
});
