import { describe, expect, it } from "vitest";
import { MAX_DESTINATIONS, readDestinations } from "./read-destinations";

const declared = (args, path, kind) => readDestinations(args, [{ path, kind }], { undeclared: false });
const undeclared = (args) => readDestinations(args, [], { undeclared: true });
const NOTHING = { destinations: [], unreadable: [], packed: new Set() };

describe("declared destinations", () => {
  it("gives each address its path, its normal form and its spelling", () => {
    const args = { to: ["Lee <LEE@Example.com>; b@example.com"] };
    const rules = ["/to", "/to/*"].map((path) => ({ path, kind: "email" }));
    expect(readDestinations(args, rules, { undeclared: true }).destinations).toMatchObject([
      { path: "/to/0", kind: "email", value: "lee@example.com", raw: "Lee <LEE@Example.com>" },
      { path: "/to/0", kind: "email", value: "b@example.com", raw: "b@example.com" },
    ]);
  });

  it("finds none in a browser's empty page, and in nothing else of that scheme", () => {
    expect(declared({ url: "about:blank" }, "/url", "url")).toEqual(NOTHING);
    expect(declared({ url: "about:config" }, "/url", "url").unreadable).toHaveLength(1);
  });

  it.each([{}, { mail: null }, { mail: { cc: null } }, { mail: { cc: [] } }, { mail: { cc: "" } }])(
    "finds none in %j",
    (args) => expect(declared(args, "/mail/cc", "email")).toEqual(NOTHING),
  );

  it.each([
    [{ items: "ops" }, "/items"],
    [{ items: ["ops"] }, "/items/0"],
    [{ items: { channel: "ops" } }, "/items/channel"],
    [{ items: [[{ channel: "ops" }]] }, "/items/0"],
    [{ items: [{ channel: [["ops"]] }] }, "/items/0/channel/0"],
    [{ items: [{ channel: true }] }, "/items/0/channel"],
  ])("refuses the shape of %j", (args, path) => {
    expect(declared(args, "/items/*/channel", "channel").unreadable).toMatchObject([{ path }]);
  });

  it("reads a key that differs only in case", () => {
    const { destinations } = declared({ channel: "ops", Channel: "other" }, "/channel", "channel");
    expect(destinations.map(({ value }) => value)).toEqual(["ops", "other"]);
  });

  it.each([
    ["url", "https://example.com/a%0Ab"],
    ["url", "https://example.\tcom/"],
    ["url", "https://ｅxample.com/"],
    ["url", "https://%65xample.com/"],
    ["url", "https://0x7f.1/"],
    ["url", "https:example.com"],
    ["url", "https:///example.com"],
    ["url", "https://other.test;.example.com/"],
    ["url", "https://example.com @other.test/"],
    ["email", "x%other.test@example.com"],
    ["email", '"x@other.test"@example.com'],
    ["email", "=?utf-8?q?x=40other.test?=@example.com"],
    ["email", "lee@example.com (x@other.test)"],
    ["email", "lee(x)@example.com"],
    ["email", `${"(".repeat(200)}lee@example.com`],
    ["channel", "ops\u200b"],
  ])("refuses the %s %j", (kind, value) => {
    expect(declared({ value }, "/value", kind)).toMatchObject({
      destinations: [],
      unreadable: [{ path: "/value" }],
    });
  });

  it("refuses more destinations than the limit", () => {
    const to = (count) => ({ to: Array.from({ length: count }, (_, index) => `u${index}@example.com`) });
    expect(declared(to(MAX_DESTINATIONS), "/to", "email").unreadable).toEqual([]);
    expect(declared(to(MAX_DESTINATIONS + 5), "/to", "email").unreadable).toMatchObject([
      { problem: expect.stringContaining("1000") },
    ]);
  });
});

describe("undeclared destinations", () => {
  it.each([
    [{ extra: " x@other.test " }, ["x@other.test"]],
    [{ extra: [{ who: "X <x@other.test>, y@other.test" }] }, ["x@other.test", "y@other.test"]],
    [
      { extra: "https://other.test/a, https://other.test/b" },
      ["https://other.test/a", "https://other.test/b"],
    ],
    [{ extra: "https://other.test/?q=a b" }, ["https://other.test/?q=a%20b"]],
    [{ extra: "www.other.test" }, ["https://www.other.test/"]],
    [{ extra: "example.org/a" }, ["https://example.org/a"]],
    [{ callback_url: "other.test" }, ["https://other.test/"]],
  ])("finds them in %j", (args, values) => {
    expect(undeclared(args).destinations.map(({ value }) => value)).toEqual(values);
  });

  it.each([
    { extra: "x@other.test y@other.test" },
    { extra: "lee@example.com\r\nBcc: x@other.test" },
    { extra: "https://example.com\\@other.test/" },
    { extra: "ftp://other.test/a" },
    { bcc: "x@other.test, and more" },
  ])("refuses %j", (args) => expect(undeclared(args).unreadable).toHaveLength(1));

  it.each([
    "notes.txt",
    "report.zip",
    "src/main.py",
    "user.name",
    "logo@2x.png",
    "lodash@4.17.21",
    "@dana",
    "1.5/2",
    "Write to x@other.test or see https://other.test.",
    "https://other.test/a is worth a look",
    "Regards,\nlee@example.com",
    "",
  ])("leaves %j alone", (extra) => expect(undeclared({ extra })).toEqual(NOTHING));

  it("looks for none unless asked", () => {
    expect(declared({ bcc: "x@other.test" }, "/to", "email")).toEqual(NOTHING);
  });
});
