import * as fc from "fast-check";
import { expect, test } from "vitest";
import { isoTime } from "./iso-time";

test("it is toISOString", async () => {
  const nearby = fc.integer({ min: -3000, max: 3000 }).map((ms) => new Date(ms));
  const property = fc.property(fc.oneof(nearby, fc.date({ noInvalidDate: true })), (date) => {
    expect(isoTime(date)).toBe(date.toISOString());
  });
  await fc.assert(property, { seed: 7, numRuns: 300 });
});
