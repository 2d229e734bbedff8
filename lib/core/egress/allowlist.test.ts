import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import { compileAllowlist } from "./allowlist";
import { allow, cases } from "./cases.fixture.json";
import { entryProblem } from "./entry";
import { readDestinations } from "./read-destinations";

function isListed(entries, kind, value) {
  const allowlist = compileAllowlist(entries);
  const { destinations, unreadable } = readDestinations({ value }, [{ path: "/value", kind }], {
    undeclared: true,
  });
  expect(destinations.length + unreadable.length).toBeGreaterThan(0);
  return (
    unreadable.length === 0 &&
    destinations.every((destination) => allowlist.find(destination, { now: new Date() }))
  );
}

describe("the allowlist", () => {
  it.each(cases)("$kind $value: $why", ({ kind, value, listed }) => {
    expect(isListed(allow, kind, value)).toBe(listed);
  });

  it.each([
    ["url", "https://api.example.org/v1", true],
    ["url", "https://BÜCHER.example/a b", true],
    ["url", "https://example.com/a/../b", true],
    ["url", "https://api.example.org/v1//../admin", false],
    ["url", "https://api.example.org/admin/../v1/", false],
    ["url", "https://api.example.org/v1/..;/admin", false],
    ["url", "https://api.example.org/v1/%2e%2E/admin", false],
    ["url", "https://api.example.org/V1/", false],
    ["email", '"Kim, Lee; Sales" <lee@example.com>;', true],
    ["email", "Lee J. Kim <lee@example.com>", true],
    ["email", "김 <lee@example.com>", true],
    ["email", "lee@example.com (Lee)", true],
    ["email", "dana+x@example.org", false],
    ["user", "ops", false],
  ])("%s %s: listed is %s", (kind, value, listed) => {
    expect(isListed(allow, kind, value)).toBe(listed);
  });

  it.each([
    ["url", " Example.COM/ ", "https://example.com/x", "http://example.com/x"],
    ["url", "example.com/v1/*", "example.com/v1/a", "example.com/v2"],
    ["url", "https://*.example.com/v1", "a.example.com/v1/b", "a.example.com/v11"],
    ["url", "http://localhost:8080", "http://localhost:8080/a", "http://localhost:8081/a"],
    ["url", "https://[2001:db8::1]/", "https://[2001:db8:0::1]/a", "https://[2001:db8::2]/"],
    ["email", "@Example.com", "a@example.com", "a@b.example.com"],
    ["email", "example.com", "a@example.com", "a@example.org"],
    ["email", "*@*.example.com", "a@b.example.com", "a@example.com"],
    ["email", "Kim <KIM@example.com>", "kim@example.com", "\u212aim@example.com"],
    ["account", "12-345 678", 12345678, 1234567],
    ["user", "@Dana", "dana", "dana2"],
  ])("reads the %s entry %j as it was meant", (kind, match, inside, outside) => {
    expect(entryProblem({ kind, match })).toBeUndefined();
    expect(isListed([{ kind, match }], kind, inside)).toBe(true);
    expect(isListed([{ kind, match }], kind, outside)).toBe(false);
  });

  it.each([
    ["url", ["*", "*.*", "https://*", "*.com", "*.co.uk", "*.github.io", "*.com."], /nearly every/],
    ["email", ["*", "*@*", "*@*.com", "*@com"], /nearly every/],
    ["channel", ["*"], /nearly every/],
    ["url", ["ex*.com", "example.com/*/a"], /A \* can/],
    ["url", ["example.com/?a=1"], /Leave out/],
    ["url", ["ftp://example.com"], /https/],
    ["email", ["a*@example.com"], /A \* can/],
    ["email", ["a@example.com, b@example.com"], /of its own/],
    ["email", ["dana", "https://example.com"], /Write a mail address/],
    ["account", ["GB29*"], /full name/],
  ])("objects to the %s entries %j", (kind, matches, problem) => {
    for (const match of matches) expect(entryProblem({ kind, match }), match).toMatch(problem);
  });

  it("lists nothing for an entry that it objects to", () => {
    expect(isListed([{ kind: "url", match: "*.com" }], "url", "example.com")).toBe(false);
  });

  const spliced = (pieces) => fc.array(fc.constantFrom(...pieces), { minLength: 1, maxLength: 6 });
  const only = [
    { kind: "url", match: "example.com" },
    { kind: "email", match: "*@example.com" },
  ];

  it("lists a URL only if the plainest reading finds the listed host too", async () => {
    const pieces = ["example.com", "example.com", "other.test", "https://", ...String.raw`/\@:.#?;% `, "\t"];
    await fc.assert(
      fc.property(spliced(pieces), (chosen) => {
        const url = chosen.join("");
        if (!isListed(only, "url", url)) return;
        expect(url.trim().replace(/^https:\/\//, "")).toMatch(/^example\.com:?(?:[/?#]|[\s;]+https:|$)/);
      }),
      { seed: 5, numRuns: 3000 },
    );
  });

  it("never lists mail in which another address stands outside quotes", async () => {
    const noise = spliced(["lee@example.com", "Lee", ..."<>(),;:@ \n\\"]);
    await fc.assert(
      fc.property(noise, noise, (before, after) => {
        expect(isListed(only, "email", `${before.join("")}x@other.test${after.join("")}`)).toBe(false);
      }),
      { seed: 6, numRuns: 2000 },
    );
  });
});
