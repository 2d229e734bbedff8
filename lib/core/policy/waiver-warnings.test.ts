import { expect, test } from "vitest";
import { checkPolicy } from "./check-policy";

const tools = {
  refund: { effect: "write" },
  tip: { effect: "write", args: { type: "object", properties: { amount: { type: "number", minimum: 0 } } } },
  wire: { effect: "write", reviewers: { quorum: 2 } },
  git_log: { effect: "read" },
  git_push: { effect: "write" },
  "shop_*": { effect: "write" },
};

test.each([
  ["refund", "true", "bounds nothing"],
  ["refund", 'tool == "refund"', "bounds nothing"],
  ["refund", "args.amount < 5 || 1 == 1", "bounds nothing"],
  ["refund", 'tool == "tip" && clean', "never holds"],
  ["refund", "args.amount <= 100", "only from above"],
  ["git_log", "clean", "already runs without a person"],
  ["wire", "clean", "needs 2 approvals"],
  ["archive", "clean", "has no tool"],
  ["tip", "args.amuont == 5", "has no argument “amuont”"],
  ["refund", "args.amount > 0 && args.amount <= 100"],
  ["refund", "!has(args.cc)"],
  ["refund", 'trigger != "external" && !tainted'],
  ["refund", "facts.age <= 30"],
  ["tip", "args.amount <= 100"],
  ["tip", 'args.amount == 5 && args.all(key, key in ["amount"])'],
  ["tip", "facts.args.id == principal.id"],
  ["git_*", "clean"],
  ["shop_*", 'tool == "shop_tip" && clean'],
])("a waiver for %s when %s", (tool, when, warning = undefined) => {
  expect(checkPolicy({ tools, agents: {}, waivers: [{ id: "w", tools: [tool], when }] })).toMatchObject({
    problems: [],
    warnings: warning ? [{ message: expect.stringContaining(warning) }] : [],
  });
});

test.each([
  ["/amuont", [{ path: "/limits/0/per", message: expect.stringContaining("would deny each") }]],
  ["/amount", []],
  ["session", []],
])("a limit per %s", (per, warnings) => {
  // biome-ignore lint/suspicious/noThenProperty: a limit's field
  const limits = [{ id: "l", tools: ["tip"], per, window: 60, max: 1, then: "ask" }];
  expect(checkPolicy({ tools, agents: {}, limits })).toMatchObject({ problems: [], warnings });
});
