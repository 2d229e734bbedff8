import * as fc from "fast-check";
import { expect, test } from "vitest";
import { keepPlaces } from "./use-steady-rows";

const rows = (ids) => [...ids].map((id) => ({ id }));

test.each([
  ["", "ab", false, "ab"],
  ["ab", "nbm", false, "ab"],
  ["ab", "nabcd", true, "abcd"],
  ["ab", "nm", true, "ab"],
])("%j with %j live (more pages: %j) shows %j", (shown, live, hadMore, expected) => {
  expect(keepPlaces(rows(shown), rows(live), hadMore)).toEqual(rows(expected));
});

test("no update moves, drops or repeats a row", async () => {
  const list = fc.uniqueArray(fc.constantFrom(..."abcdefgh")).map(rows);
  await fc.assert(
    fc.property(list, list, fc.boolean(), (shown, live, hadMore) => {
      const next = keepPlaces(shown, live, hadMore);
      expect(next.slice(0, shown.length)).toEqual(shown);
      expect(new Set(next.map(({ id }) => id)).size).toBe(next.length);
    }),
    { seed: 1 },
  );
});
