import * as fc from "fast-check";
import { expect, test } from "vitest";
import { diffYaml } from "./diff-yaml";

const listing = (hosts: number[]) => ({
  egress: { allow: hosts.map((host) => ({ kind: "url", match: `h${host}.example` })) },
});
const changed = (before: object, after: object) =>
  diffYaml(before, after).flatMap(({ lines }) => lines.filter(({ sign }) => sign !== " "));

test("a change in a long list shows its line, its context and where it is", () => {
  const hosts = Array.from({ length: 10_000 }, (_, index) => index);
  const hunks = diffYaml(listing(hosts), listing(hosts.filter((host) => host !== 5000 && host !== 9000)));
  expect(hunks.map(({ heading, lines }) => [heading, lines.length, lines[3]])).toEqual(
    [5000, 9000].map((host) => [
      "egress › allow",
      7,
      { sign: "-", text: `    - { kind: url, match: h${host}.example }` },
    ]),
  );
});

test("no change is hidden", async () => {
  const hosts = fc.array(fc.nat(30), { minLength: 1, maxLength: 80, size: "max" });
  await fc.assert(
    fc.property(hosts, fc.nat(80), fc.nat(3), fc.array(fc.nat(30)), (before, start, removed, added) => {
      const after = [0, ...before.slice(0, start), ...added, ...before.slice(start + removed)];
      const lines = changed(listing([0, ...before]), listing(after));
      expect(lines.length > 0).toBe(String([0, ...before]) !== String(after));
      expect(lines.reduce((sum, { sign }) => sum + (sign === "+" ? 1 : -1), 0)).toBe(
        after.length - before.length - 1,
      );
    }),
    { seed: 4 },
  );
});
