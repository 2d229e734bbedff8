import * as fc from "fast-check";
import { expect, test } from "vitest";
import { leavesOf } from "@/lib/core/json/leaves";
import { argumentLeaves } from "./argument-leaves";

test("labels leaves as code would, and keeps empty ones", () => {
  const leaves = argumentLeaves({ to: ["a"], "to[0]": 1, meta: { "a/b": null, tags: [] } });
  expect(leaves.map(({ label, value }) => [label, value])).toEqual([
    ["to[0]", "a"],
    ['["to[0]"]', 1],
    ['meta["a/b"]', null],
    ["meta.tags", []],
  ]);
});

test("has every leaf that the tracer has, each under its own label", async () => {
  await fc.assert(
    fc.property(fc.dictionary(fc.string(), fc.jsonValue()), (args) => {
      const leaves = argumentLeaves(args);
      const traced = leavesOf(args)
        .map(({ path }) => path)
        .filter(Boolean);
      expect(leaves.map(({ pointer }) => pointer)).toEqual(expect.arrayContaining(traced));
      expect(new Set(leaves.map(({ label }) => label)).size).toBe(leaves.length);
    }),
    { seed: 1 },
  );
});
