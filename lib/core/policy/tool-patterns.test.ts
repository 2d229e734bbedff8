import * as fc from "fast-check";
import { expect, test } from "vitest";
import { holds } from "@/test/support/properties";
import { declaredAs, declaredUnder, matchesTool, narrowTools, overlaps, ToolSet } from "./tool-patterns";

const textOf = (units: string) => fc.string({ unit: fc.constantFrom(...units), minLength: 1, maxLength: 6 });
const [tool, name] = [textOf("ab."), textOf("ab.**")];
const byRegex = (pattern: string, text: string) =>
  new RegExp(`^${pattern.replaceAll(".", "\\.").replaceAll("*", ".*")}$`).test(text);
const filled = (pattern: string, fillers: string[]) => pattern.replace(/\*/g, () => fillers.pop() ?? "");

test("matches what the same regular expression does", async () => {
  await holds(
    fc.property(name, tool, (pattern, text) => matchesTool(pattern, text) === byRegex(pattern, text)),
    5000,
  );
});

test("a pattern that covers another covers its tools, and two that share a tool overlap", async () => {
  await holds(
    fc.property(name, name, fc.array(tool), (one, other, fillers) => {
      const isShared = matchesTool(one, filled(other, fillers));
      if (matchesTool(one, other)) expect(isShared).toBe(true);
      if (isShared) expect([overlaps(one, other), overlaps(other, one)]).toEqual([true, true]);
    }),
    3000,
  );
  expect([overlaps("get_*", "set_*"), overlaps("*_a", "*_b"), overlaps("a", "b")]).not.toContain(true);
});

test("an exact name wins, then the longest pattern, in whatever order they are written", async () => {
  await holds(
    fc.property(fc.array(name), tool, (names, text) => {
      const found = new ToolSet(names).find(text);
      const matching = names.filter((one) => byRegex(one, text));
      if (names.includes(text)) expect(found).toBe(text);
      else expect(found?.length ?? 0).toBe(Math.max(0, ...matching.map((one) => one.length)));
      expect(new ToolSet(names.toReversed()).find(text)).toBe(found);
      expect(declaredAs(Object.fromEntries(names.map((one) => [one, {}])), text)).toBe(found);
    }),
    2000,
  );
  expect(new ToolSet(["*_all", "get_*"]).find("get_all")).toBe("get_*");
});

test("narrowing never gives a tool that either list lacks, and keeps every exact name that both cover", async () => {
  await holds(
    fc.property(fc.array(name), fc.array(name), tool, (offered, wanted, text) => {
      const has = (names: string[]) => names.some((one) => byRegex(one, text));
      const [isKept, isInBoth] = [has(narrowTools(offered, wanted)), has(offered) && has(wanted)];
      if (isKept || [...offered, ...wanted].includes(text)) expect(isKept).toBe(isInBoth);
    }),
    2000,
  );
});

test("finds the declared tools that a name reaches", () => {
  const tools = { "git_*": {}, git_push: {}, mail: {} };
  expect(declaredUnder(tools, "git_p*")).toEqual(["git_*", "git_push"]);
  expect(declaredUnder(tools, "git_pull")).toEqual(["git_*"]);
  expect(declaredUnder(tools, "constructor")).toEqual([]);
});

test("answers a pattern that would stall a backtracking matcher", () => {
  expect(matchesTool(`${"*a".repeat(120)}*b*`, "a".repeat(256))).toBe(false);
});
