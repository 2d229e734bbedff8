import * as fc from "fast-check";
import { expect, test } from "vitest";
import { argumentLeaves } from "@/components/calls/argument-leaves";
import { argumentFields } from "./argument-form";

test.each([
  [{ x: 1, body: "b", bcc: ["c"], to: "a" }, "to:line bcc[0]:line body:prose x:plain"],
  [{ recipient: "GB29", amount: 5 }, "amount:amount recipient:line"],
  [{ cwd: "/", command: "ls" }, "command:command cwd:line"],
  [{ path: "a", change: "@@ -1 +1 @@\n-a\n+b" }, "path:plain change:diff"],
])("lays out %j", (args, expected) => {
  const fields = argumentFields(args).map(({ label, look }) => `${label}:${look}`);
  expect(fields.join(" ")).toBe(expected);
});

test("no form loses or repeats an argument", () => {
  const key = fc.oneof(fc.constantFrom("to", "To", "body", "amount", "command", "cc"), fc.string());
  const pointers = (leaves) => leaves.map(({ pointer }) => pointer).sort();
  fc.assert(
    fc.property(fc.dictionary(key, fc.jsonValue({ maxDepth: 2 })), (args) => {
      expect(pointers(argumentFields(args))).toEqual(pointers(argumentLeaves(args)));
    }),
    { seed: 1, numRuns: 300 },
  );
});
