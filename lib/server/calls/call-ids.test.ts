import { version } from "uuid";
import { expect, onTestFinished, test, vi } from "vitest";
import { firstIdAt, newCallId, timeOfId } from "./call-ids";

test("ids hold their time and rise, within a millisecond and when the clock steps back", () => {
  const start = Date.now();
  onTestFinished(() => void vi.useRealTimers());
  const ids = [0, 1, -500, 2].flatMap((offset) => {
    vi.setSystemTime(start + offset);
    return Array.from({ length: 500 }, newCallId);
  });
  expect([...new Set(ids)].sort()).toEqual(ids);
  expect([version(ids[0]), timeOfId(ids[0]).getTime(), ids[0] > firstIdAt(start)]).toEqual([7, start, true]);
});
