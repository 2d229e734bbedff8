import * as fc from "fast-check";
import { expect, test } from "vitest";
import { splitHighlights } from "./split-highlights";

test("keeps every position once, covered exactly where a range covers it", async () => {
  const range = fc.record({ start: fc.nat(40), end: fc.nat(40) });
  const positions = ({ start, end }) => Array.from({ length: end - start }, (_, offset) => start + offset);
  await fc.assert(
    fc.property(range, fc.array(range), (whole, ranges) => {
      const actual = splitHighlights(whole, ranges).flatMap((stretch) =>
        positions(stretch).map((at) => [at, stretch.covered]),
      );
      expect(actual).toEqual(
        positions(whole).map((at) => [at, ranges.some(({ start, end }) => start <= at && at < end)]),
      );
    }),
    { seed: 1, numRuns: 500 },
  );
});
