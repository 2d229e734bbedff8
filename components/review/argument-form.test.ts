import * as fc from "fast-check";
import { expect, test } from "vitest";
import { argumentLeaves } from "@/components/calls/argument-leaves";
import { argumentBlocks, argumentFields } from "./argument-form";

const pointers = (leaves) => leaves.map(({ pointer }) => pointer).sort();

test.each([
  [{ x: 1, body: "b", bcc: ["c"], to: "a" }, "to:line bcc[0]:line body:prose x:plain"],
  [{ recipient: "GB29", amount: 5 }, "amount:amount recipient:line"],
  [{ cwd: "/", command: "ls" }, "command:command cwd:line"],
  [{ path: "a", change: "@@ -1 +1 @@\n-a\n+b" }, "path:plain change:diff"],
])("lays out %j", (args, expected) => {
  const fields = argumentFields(args).map(({ label, look }) => `${label}:${look}`);
  expect(fields.join(" ")).toBe(expected);
});

test.each([
  [
    [{ id: 1, size: { w: 2 } }, { id: 3 }],
    ["id", "size.w"],
  ],
  [[{ id: 1 }, "loose"], undefined],
  [[{ id: 1, body: "one\ntwo" }], undefined],
  [[{ a: 1 }, { b: 2 }, { c: 3 }], undefined],
])("the list %j has the columns %j", (items, columns) => {
  expect(argumentBlocks({ items })[0].table?.columns).toEqual(columns);
});

test("no table loses or repeats an argument", async () => {
  const key = fc.constantFrom("a", "b", "a.b", "0", "[0]", "", '["a.b"]');
  const value = fc.oneof(fc.nat(), fc.dictionary(key, fc.nat()), fc.array(fc.nat(), { maxLength: 2 }));
  await fc.assert(
    fc.property(fc.dictionary(key, fc.array(fc.dictionary(key, value), { maxLength: 3 })), (args) => {
      const shown = argumentBlocks(args).flatMap(({ fields: [first], table }) =>
        table
          ? table.rows.flatMap(({ cells }) => table.columns.flatMap((name) => cells.get(name) ?? []))
          : first,
      );
      expect(pointers(shown)).toEqual(pointers(argumentLeaves(args)));
    }),
    { seed: 1, numRuns: 300 },
  );
});

test("each edit in a list is a replacement, and no argument is lost or repeated", () => {
  const edits = [
    { new_string: "b", replace_all: true, old_string: "" },
    { oldText: "c", newText: "d", replace_all: "yes" },
    { old_string: 1, new_string: "e" },
  ];
  const blocks = argumentBlocks({ edits });
  expect(blocks.map(({ fields, replacement }) => (replacement ? fields.length : 0))).toEqual([3, 2, 0, 0, 0]);
  expect(pointers(blocks.flatMap(({ fields }) => fields))).toEqual(pointers(argumentLeaves({ edits })));
});

test("no form loses or repeats an argument", async () => {
  const key = fc.oneof(fc.constantFrom("to", "To", "body", "amount", "command", "cc"), fc.string());
  await fc.assert(
    fc.property(fc.dictionary(key, fc.jsonValue({ maxDepth: 2 })), (args) => {
      expect(pointers(argumentFields(args))).toEqual(pointers(argumentLeaves(args)));
    }),
    { seed: 1, numRuns: 300 },
  );
});
