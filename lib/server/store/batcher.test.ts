import { setImmediate as nextTurn } from "node:timers/promises";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { Batcher } from "./batcher";

test("every item runs once, in order, one batch at a time, and gets its own result", () =>
  fc.assert(
    fc.property(fc.array(fc.nat(300), { maxLength: 6 }), fc.nat(3), async (bursts, turns) => {
      const seen: number[] = [];
      let running = 0;
      const batcher = new Batcher(async (items: number[]) => {
        expect([++running, items.length <= 256]).toEqual([1, true]);
        seen.push(...items);
        for (let turn = 0; turn < turns; turn++) await nextTurn();
        running--;
        return items.map((item) => `result ${item}`);
      });
      const results: Promise<string>[] = [];
      for (const burst of bursts) {
        for (let added = 0; added < burst; added++) results.push(batcher.add(results.length));
        await nextTurn();
      }
      expect(await Promise.all(results)).toEqual(results.map((_, item) => `result ${item}`));
      expect(seen).toEqual(results.map((_, item) => item));
    }),
    { seed: 1 },
  ));

test("a failure also refuses those behind it, and later items run again", async () => {
  let runs = 0;
  const batcher = new Batcher(async (items: number[]) => {
    await nextTurn();
    if (++runs === 1) throw new Error("away");
    return items;
  });
  const answers = await Promise.allSettled(Array.from({ length: 40 }, (_, item) => batcher.add(item)));
  expect([runs, answers.every(({ status }) => status === "rejected")]).toEqual([1, true]);
  expect(await batcher.add(7)).toBe(7);
});
