import * as fc from "fast-check";
import { expect, it } from "vitest";
import { leavesOf } from "./leaves";
import { childPath, isUnder, keysOf, valuesAt } from "./pointer";

it("lists null and empty containers as leaves", () => {
  expect(leavesOf({ "a/b": [null, {}], "~": [] })).toEqual([
    { path: "/a~1b/0", value: null },
    { path: "/a~1b/1", value: {} },
    { path: "/~0", value: [] },
  ]);
  expect(leavesOf({})).toEqual([]);
});

it("refuses arguments whose paths would dwarf them", () => {
  expect(() => leavesOf({ ["k".repeat(100_000)]: Array(1000).fill(0) })).toThrow("limit of 16 MiB");
});

it("follows * through arrays and objects, and only own keys", () => {
  const args = { items: [{ url: "a" }, {}, "text"], byName: { x: 1 } };
  expect(valuesAt(args, "/items/*/url")).toEqual([{ path: "/items/0/url", value: "a" }]);
  expect(valuesAt(args, "/byName/*")).toEqual([{ path: "/byName/x", value: 1 }]);
  for (const pattern of ["/constructor", "/items/length", "/items/2/0"]) {
    expect(valuesAt(args, pattern)).toEqual([]);
  }
});

it.each([
  ["/to", "/to", true],
  ["/to/0", "/to", true],
  ["/items/3/url", "/items/*/url", true],
  ["/total", "/to", false],
  ["/items", "/items/*", false],
])("isUnder(%s, %s) is %s", (path, pattern, expected) => {
  expect(isUnder(path, pattern)).toBe(expected);
});

it("reads back the keys that a pointer was built from", async () => {
  await fc.assert(
    fc.property(fc.array(fc.stringMatching(/^[~/01a]{0,5}$/)), (keys) => {
      expect(keysOf(keys.reduce((path, key) => childPath(path, key), ""))).toEqual(keys);
    }),
    { seed: 4 },
  );
});
