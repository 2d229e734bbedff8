import { BlockList } from "node:net";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { compileAllowlist, findValue } from "./allowlist";
import { entryProblem, exactEntry } from "./entry";

const now = new Date("2030-01-01T00:00:00Z");
const lists = (entries, kind, value, sender = {}) =>
  findValue(compileAllowlist(entries), { kind, value }, { now, ...sender }) !== undefined;
const urls = (...matches) => matches.map((match) => ({ kind: "url", match }));
const seeded = { seed: 4, numRuns: 1000 };

function spellings(bytes) {
  const number = bytes.reduce((sum, byte) => sum * 256 + byte);
  const dotted = bytes.join(".");
  const groups = `${(number >>> 16).toString(16)}:${(number & 0xffff).toString(16)}`;
  return [
    ...[dotted, `${dotted}.`, `${number}`, `0x${number.toString(16)}`, `${bytes[0]}.${number & 0xffffff}`],
    ...[8, 10].map((radix) => bytes.map((byte) => `0${byte.toString(radix)}`).join(".")),
    ...["。", "%2e"].map((dot) => bytes.join(dot)),
    ...[`[::ffff:${dotted}]`, `[::${groups}]`, `[64:ff9b::${groups}]`, `[2002:${groups}::]`, `[${groups}::]`],
  ];
}

test("no spelling of an unlisted host is listed", async () => {
  const entries = urls("10.20.0.0/16", "192.0.2.7", "2001:db8::/48", "example.com", "*.example.org");
  const bytes = fc.tuple(
    fc.constantFrom(8, 10, 12, 127, 192),
    fc.constantFrom(0, 16, 19, 21, 24),
    fc.nat(255),
    fc.integer({ min: 8, max: 255 }),
  );
  const host = fc.oneof(
    bytes.chain((ip) => fc.constantFrom(...spellings(ip))),
    fc.constantFrom(
      "other.test",
      "EXAMPLE.co",
      "exаmple.com",
      "example.org.test",
      "xexample.org",
      "[2001:db8:1::1]",
    ),
  );
  const decoy = fc.constantFrom("10.20.0.1", "192.0.2.7", "[2001:db8::1]", "example.com", "a.example.org");
  await fc.assert(
    fc.property(
      host,
      decoy,
      fc.constantFrom("", "https://", "HTTPS://", "https:/", "//"),
      (to, listed, scheme) => {
        const forms = [
          to,
          `${to}:443`,
          `${listed}@${to}`,
          `${listed}:443@${to}`,
          `${listed}.${to}`,
          `${listed}\\@${to}`,
        ];
        forms.push(...["/", "#", "?", "\\", "#@", "%2f", "\t", " "].map((mark) => `${to}${mark}${listed}`));
        expect(lists(entries, "url", listed)).toBe(true);
        expect(forms.filter((form) => lists(entries, "url", scheme + form))).toEqual([]);
      },
    ),
    { ...seeded, numRuns: 300 },
  );
});

test("no spelling of an unlisted mailbox is listed", async () => {
  const entries = [{ kind: "email", match: "*@example.com" }];
  const mark = fc.constantFrom(...'@%!,;:<>()"\\ \n\0', "", "\u200b", "＠");
  await fc.assert(
    fc.property(mark, mark, mark, fc.boolean(), (a, b, c, first) => {
      const [one, two] = first ? ["x@other.test", "a@example.com"] : ["a@example.com", "x@other.test"];
      const value = `${a}${one}${b}${two}${c}`;
      expect(lists(entries, "email", value), value).toBe(false);
    }),
    seeded,
  );
});

test("a range covers what Node's own subnet check covers", async () => {
  const dotted = (number) => [24, 16, 8, 0].map((shift) => (number >>> shift) & 255).join(".");
  await fc.assert(
    fc.property(fc.integer(), fc.integer({ min: 8, max: 32 }), fc.nat(31), (address, length, flipped) => {
      const base = dotted(address & (-1 << (32 - length)));
      const other = dotted(address ^ (1 << flipped));
      const subnet = new BlockList();
      subnet.addSubnet(base, length);
      expect(lists(urls(`${base}/${length}`), "url", other)).toBe(subnet.check(other));
    }),
    seeded,
  );
});

test.each([
  ["2001:db8::/48", "https://[2001:DB8:0:ffff::1]/a", true],
  ["2001:db8::1", "https://[2001:db8::1]/", true],
  ["fd00::/8", "https://[fd12::1]/", true],
  ["10.0.0.0/8", "http://10.0.0.1/", false],
  ["10.0.0.0/8", "https://10.0.0.1:8443/", false],
  ["http://[10.0.0.0/8]:8080", "http://10.0.0.1:8080/", true],
])("%s lists %s: %s", (match, value, listed) => expect(lists(urls(match), "url", value)).toBe(listed));

test.each([
  "0.0.0.0/0",
  "8.0.0.0/7",
  "::/0",
  "2000::/3",
  "::/64",
  "::ffff:0:0/96",
  "64:ff9b::/96",
  "10.0.0.1/8",
  "010.0.0.0/8",
  "10.0.0.0/33",
  "10.0/16",
  "http://10.0.0.0/8",
])("the range %s is refused", (match) => expect(entryProblem({ kind: "url", match })).toMatch(/range/));

test("an entry holds only for its agent, tool and time, and hides no other entry", () => {
  const entries = [
    { kind: "url", match: "example.com", agent: "a", tool: "t" },
    { kind: "url", match: "example.com", expires_at: now.toISOString() },
    { kind: "url", match: "example.com/open" },
  ];
  const senders = [{ agent: "a", tool: "t" }, { agent: "a", tool: "u" }, { agent: "t", tool: "a" }, {}];
  expect(senders.map((sender) => lists(entries, "url", "example.com/x", sender))).toEqual([
    true,
    false,
    false,
    false,
  ]);
  expect(lists(entries, "url", "example.com/open/x")).toBe(true);
});

test("the entry that is offered for a destination is never wider than it", () => {
  expect(exactEntry("email", "*@example.com", "a")).toBeUndefined();
  expect(exactEntry("channel", "#ops", "a")).toBeUndefined();
  expect(exactEntry("url", "https://10.0.0.0/8", "a")).toEqual({
    kind: "url",
    match: "https://10.0.0.0",
    agent: "a",
  });
});
