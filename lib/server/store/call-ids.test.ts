import * as fc from "fast-check";
import { version } from "uuid";
import { expect, test } from "vitest";
import { firstIdAt, newCallId, timeOfId } from "./call-ids";

test("ids hold their time however the clock steps, and rise within a millisecond", async () => {
  await fc.assert(
    fc.property(fc.array(fc.integer({ min: 0, max: 2 ** 42 }), { minLength: 2 }), (times) => {
      for (const time of times) {
        const ids = Array.from({ length: 20 }, () => newCallId(new Date(time)));
        expect([...new Set(ids)].sort()).toEqual(ids);
        expect([version(ids[0]), timeOfId(ids[0]).getTime()]).toEqual([7, time]);
        expect([ids[0] > firstIdAt(time), ids[19] < firstIdAt(time + 1)]).toEqual([true, true]);
      }
    }),
    { seed: 1, numRuns: 30 },
  );
});
