import { expect, test } from "vitest";
import { describeChanges } from "./describe-changes";

const told = (before, after) =>
  describeChanges({ tools: {}, agents: {}, ...before }, { tools: {}, agents: {}, ...after });

test("a loosened tool says what it lost", () => {
  const wire = { effect: "write", reviewers: { quorum: 3, passkey: true, exclude_principal: true } };
  expect(told({ tools: { wire } }, { tools: { wire: { effect: "write", approval: "never" } } })).toEqual([
    "Changed the tool “wire”: approval from “always” to “never”; approvals needed from 3 to 1; passkey turned off; four eyes turned off.",
  ]);
});

test("an agent's new tools are named", () => {
  expect(
    told({ agents: { bot: { tools: ["a", "b"] } } }, { agents: { bot: { tools: ["b", "c", "d"] } } }),
  ).toEqual(["Changed the agent “bot”: tools added: “c” and “d”; tools removed: “a”."]);
});

test("a long value is only named", () => {
  const waiver = { id: "small", tools: ["pay"], when: "args.amount < 5" };
  expect(told({ waivers: [waiver] }, { waivers: [{ ...waiver, when: "true || ".repeat(9) }] })).toEqual([
    "Changed the waiver “small”: condition changed.",
  ]);
});

test("among many changed tools, one that no longer asks comes first", () => {
  const many = (more) =>
    Object.fromEntries([..."abcdefghi"].map((name) => [name, { effect: "write", ...more }]));
  const tools = { ...many({ description: "New" }), i: { effect: "read" } };
  const summary = told({ tools: many({}) }, { tools });
  expect(summary[0]).toContain("“i”: approval from “always” to “never”");
  expect(summary).toHaveLength(6);
});
