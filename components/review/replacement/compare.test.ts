import * as fc from "fast-check";
import { expect, test } from "vitest";
import { compare, folded } from "./compare";

const marked = (old, next) =>
  compare(old, next).flatMap(({ kind, marks }) =>
    marks.map(({ start, end }) =>
      kind === "removed" ? `-${old.slice(start, end)}` : `+${next.slice(start, end)}`,
    ),
  );
const long = "x".repeat(400_000);

test.each([
  ["a\nif (!ok) stop();\nb", "a\nif (ok) stop();\nb", ["-!"]],
  ["a\r\nb", "a\nb", ["-\r\n", "+\n"]],
  ["\tgo", "  go", ["-\t", "+  "]],
  ["isAdmin", "isAd\u200bmin", ["+\u200b"]],
  ["paypal", "pаypal", ["-a", "+а"]],
  ["total(110)", "total(108)", ["-110", "+108"]],
  ["same", "same", []],
])("marks what differs between %j and %j", (old, next, expected) => {
  expect(marked(old, next)).toEqual(expected);
});

test("one character in a huge line or text is on the first page", () => {
  for (const half of [long, "line\n".repeat(80_000)]) {
    const [old, next] = [`${half}!${half}`, half + half];
    expect(marked(old, next)).toEqual(["-!"]);
    expect(folded(compare(old, next), 3).length).toBeLessThan(20);
  }
});

test("a renaming in every line of a long text is marked line against line", () => {
  const lines = (name) =>
    Array.from({ length: 5000 }, (_, at) => `const v${at} = ${name}(${at});\n`).join("");
  expect(marked(lines("compute"), lines("derive"))).toEqual(Array(5000).fill(["-compute", "+derive"]).flat());
});

test("the rows spell both texts, and what is unmarked is the same in both", async () => {
  const text = fc.string({
    unit: fc.constantFrom("a", "b", "ab", " ", "\n", "\r\n", "!", "😀", "😁"),
    maxLength: 30,
  });
  await fc.assert(
    fc.property(text, text, (old, next) => {
      const rows = compare(old, next);
      const spell = (without, unmarked = false) =>
        rows
          .filter(({ kind }) => kind !== without)
          .flatMap(({ kind, start, end }) =>
            Array.from({ length: end - start }, (_, at) => ({ kind, at: start + at })),
          )
          .filter(({ kind, at }) => {
            const row = rows.find((one) => one.kind === kind && one.start <= at && at < one.end);
            const isMarked = row.isWhole || row.marks.some(({ start, end }) => start <= at && at < end);
            return !unmarked || !isMarked;
          })
          .map(({ kind, at }) => (kind === "removed" ? old : next)[at])
          .join("");
      expect([spell("added"), spell("removed")]).toEqual([old, next]);
      expect(spell("added", true)).toBe(spell("removed", true));
    }),
    { seed: 1, numRuns: 500 },
  );
});
