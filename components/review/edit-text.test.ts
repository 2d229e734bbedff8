import * as fc from "fast-check";
import { expect, test } from "vitest";
import { editedJson } from "./edit-text";

test("untouched arguments come back the same, with nothing invisible", async () => {
  await fc.assert(
    fc.property(fc.jsonValue({ stringUnit: "binary", maxDepth: 3 }), (value) => {
      const text = editedJson(value, new Map());
      expect(JSON.stringify(JSON.parse(text))).toBe(JSON.stringify(value));
      expect(text.replaceAll("\n", "")).not.toMatch(/[\p{C}\p{Default_Ignorable_Code_Point}]/u);
    }),
    { seed: 1, numRuns: 300 },
  );
});

test("a typed number keeps every digit, and typed text stays a string", () => {
  const typed = new Map(Object.entries({ "/n": "9007199254740993", "/to/0": '"b' }));
  expect(editedJson({ n: 1, to: ["a"] }, typed).replace(/\s/g, "")).toBe(
    '{"n":9007199254740993,"to":["\\"b"]}',
  );
});
