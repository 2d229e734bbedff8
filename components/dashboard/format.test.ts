import { expect, test } from "vitest";
import { formatBytes, formatSeconds, formatShare } from "./format";

test.each([
  [59.6, "60 s"],
  [133, "2 min 13 s"],
  [3599.7, "1 h"],
  [7140, "1 h 59 min"],
  [86_400, "24 h"],
])("%s seconds read as %s", (seconds, text) => expect(formatSeconds(seconds)).toBe(text));

test("rounding never turns a figure into another", () => {
  expect([1, 9999, 10_000].map((part) => formatShare(part, 10_000))).toEqual(["<0.1%", ">99.9%", "100%"]);
  expect([999, 999_940, 999_960].map(formatBytes)).toEqual(["999 B", "999.9 kB", "1 MB"]);
});
