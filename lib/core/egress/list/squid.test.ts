import * as fc from "fast-check";
import { expect, test } from "vitest";
import { holds } from "@/test/support/properties";
import { compileAllowlist, findValue } from "../allowlist";
import { entryKey, entryProblem } from "../entry";
import { readList } from "./read-list";

const now = new Date("2030-01-01");
const read = (text, kind?) =>
  readList({ text, kind }, { tools: {}, agents: {} }, now).rows.map(({ entry, text }) =>
    entry ? `${entry.kind} ${entry.match}` : `refused ${text}`,
  );

test("a leading dot lists the domain and its subdomains, and no other host", async () => {
  const allowlist = compileAllowlist(["url", "email"].map((kind) => ({ kind, match: ".example.com" })));
  const host = fc
    .array(fc.constantFrom("a.", "not", "example.com", ".other.test"), { minLength: 1, maxLength: 4 })
    .map((pieces) => pieces.join(""))
    .filter((name) => !/^\.|\.\./.test(name));
  await holds(
    fc.property(host, (name) => {
      for (const target of [
        { kind: "url", value: name },
        { kind: "email", value: `lee@${name}` },
      ])
        expect(Boolean(findValue(allowlist, target, { now }))).toBe(/(?:^|\.)example\.com$/.test(name));
    }),
  );
  const keys = [".example.com", "*.example.com", "example.com"].map((match) =>
    entryKey({ kind: "url", match }),
  );
  expect(new Set(keys).size).toBe(3);
});

test.each([".com", ".co.uk", ".github.io"])("%s is too wide", (match) => {
  for (const kind of ["url", "email"]) expect(entryProblem({ kind, match })).toMatch(/nearly every/);
});

test("a file of domains needs no kind, and its comments list nothing", () => {
  const text = "#vendors\n.example.com #main\n#.old.test\nexample.org .b.test\n.com\n";
  expect(read(text)).toEqual(["url .example.com", "url example.org", "url .b.test", "refused .com"]);
  expect(read(".example.com", "email")).toEqual(["email .example.com"]);
});

test("of a configuration, only the domains that it allows are listed", () => {
  const text = `acl localnet src 10.0.0.0/8
acl sites dstdomain -n .example.com \\
  example.org # docs
acl sites dstdomain "/etc/squid/more.txt"
acl ads dstdomain .ads.test
acl unused dstdomain .unused.test
acl loose dstdom_regex example
http_access deny ads
http_access allow localnet sites`;
  expect(read(text)).toEqual([
    "url .example.com",
    "url example.org",
    'refused "/etc/squid/more.txt"',
    "refused .ads.test",
    "refused .unused.test",
    "refused example",
  ]);
  expect(read("acl ok dstdomain a.test\nhttp_access deny !ok")).toEqual(["url a.test"]);
  expect(read("acl blocked dstdomain a.test")).toEqual(["refused a.test"]);
});
