import * as fc from "fast-check";
import { expect, test } from "vitest";
import { holds, json } from "@/test/support/properties";
import { outlineOf, slicesOf } from "./result-text.js";

const wordsIn = (value) =>
  typeof value === "object" && value !== null
    ? Object.entries(value).flatMap(([key, member]) => [
        ...(Array.isArray(value) ? [] : [key]),
        ...wordsIn(member),
      ])
    : [String(value)];

test("an outline shows nesting, and a text of several lines as it is", () => {
  expect(outlineOf({ file: { lines: 2, text: 'a "b"\nc' }, to: ["x", { y: null }] })).toBe(
    'file:\n  lines: 2\n  text:\na "b"\nc\nto:\n  - x\n  -\n    y: null',
  );
});

test("an outline holds every key and value, unescaped", async () => {
  await holds(
    fc.property(json, (data) => {
      const outline = outlineOf(data);
      for (const word of wordsIn(data)) expect(outline).toContain(word);
    }),
  );
});

test("a long key over many values is written once", () => {
  const data = { ["k".repeat(10_000)]: Array(10_000).fill(0) };
  expect(outlineOf(data).length).toBeLessThan(3 * JSON.stringify(data).length);
});

test("a value is whole in some slice, wherever it lies around a cut", () => {
  const value = `<${"v".repeat(8000)}>`;
  for (const before of [-8002, -8001, -1, 0, 1, 190, 191, 8192]) {
    for (const after of [0, 9000]) {
      const slices = slicesOf(" ".repeat(2 ** 20 + before) + value + " ".repeat(after));
      expect(slices.some((slice) => slice.includes(value))).toBe(true);
    }
  }
  expect(slicesOf("")).toEqual([""]);
});
