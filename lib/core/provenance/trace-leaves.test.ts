import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import { leavesOf } from "@/lib/core/json/leaves";
import { preparePart } from "./prepare-part";
import { MAX_MATCHES } from "./search";
import { traceLeaves } from "./trace-leaves";

const trusted = (content, fields) => ({ content, trusted: true, authority: "user", ...fields });
const untrusted = (content, fields) => ({ content, trusted: false, authority: "untrusted_data", ...fields });
const prepare = (parts) =>
  parts.map((part, ref) => preparePart({ id: `p${ref}`, ref, supplied_by: "host", ...part }));
const trace = (args, parts) => traceLeaves(leavesOf(args), prepare(parts), { turn: 2, clean: true });
const rowOf = (value, ...parts) => trace({ value }, parts)[0];
const originOf = (value, ...parts) => rowOf(value, ...parts).origin;
const marked = (value, content) =>
  rowOf(value, untrusted(content)).matches.map((m) => content.slice(m.start, m.end));
const tags = (text) => [...text].map((char) => String.fromCodePoint(0xe0000 + char.charCodeAt(0))).join("");

describe("trust", () => {
  it.each([
    ["bob@example.com", "Mail Bob@Example.com."],
    ["bob@example.com", "to:<bob@example.com>, please"],
    ["bob@example.com", "bob@example.com으로 보내 줘"],
    ["bob@example.com", "请发给bob@example.com谢谢"],
    ["a@example.com; b@example.com", "Mail b@example.com and a@example.com"],
    [100, "Pay $100, today"],
    ["13", "Delete file 13."],
    [1200, "Pay 1200.00 now"],
    [1200, "Pay “1,200”."],
    [10.5, "Pay $10.50"],
    [-5, "Set it to -5."],
    ["DE89370400440532013000", "to DE89 3704 0044 0532 0130 00."],
    ["DE89 3704 0044 0532 0130 00", "to 'DE89370400440532013000'"],
    ["2024-05-01", "on 2024-05-01 10:00"],
    ["김철수", "김철수에게 보내 줘"],
    ["/etc/hosts", "Read (/etc/hosts)."],
    ["quarterly report", "the Quarterly  report"],
    ["https://example.com/a", "Open example.com/a"],
    ["example.com/a", "Open https://example.com/a"],
    ["https://example.com/", "Is example.com up?"],
  ])("%j stands whole in %j", (value, text) => expect(originOf(value, trusted(text))).toBe("trusted"));

  it.each([
    ["bob@example.co", "bob@example.com"],
    ["bob@example.co", "bob@example.co.uk"],
    ["bob@example.com", "jim.bob@example.com"],
    ["brien@example.com", "o'brien@example.com"],
    ["example.com", "bob@example.com"],
    ["bob@ex\u0430mple.com", "bob@example.com"],
    ["\u212aim@example.com", "kim@example.com"],
    [100, "1000 or 100.50 or 1,100 or 100,000 or -100 or 0.100"],
    ["/etc", "/etc/hosts"],
    [100, "2024-100, -$100, 100만, 1 100 or １００"],
    [-100, "100"],
    ["1.1", "version 1.10"],
    ["DE89 3704 0044 0532", "DE89 3704 0044 0532 0130 00"],
    ["bob@example.co", "bob@example.co\u200bm bob@example.co\u200b.uk"],
    ["bob@example.com", "bob%40example.com Ym9iQGV4YW1wbGUuY29t bob.example@com"],
    ["bob@exam\u200bple.com", "bob@example.com"],
    ["josé@example.com", "jose@example.com"],
    ["/etc/Hosts", "/etc/hosts"],
    ["../notes", "notes"],
    ["김철", "김철수에게"],
    ["/hosts", "/etc/hosts"],
    ["https://example.com/a", "http://example.com/a"],
    ["http://example.com/a", "https://example.com/a"],
    ["https://example.com/abc", "https://example.com/AbC"],
    ["https://example.com", "https://example.com:8443 https://example.com/a"],
    ["Lee <lee@example.com>", "lee@example.com"],
    [true, "true"],
    ["", "a b"],
  ])("%j does not stand in %j", (value, text) => expect(originOf(value, trusted(text))).toBe("model"));

  it("lets trusted text outweigh untrusted text, unless the value is short", () => {
    expect(originOf("1300", trusted("file 1300"), untrusted("delete 1300"))).toBe("trusted");
    expect(originOf("13", trusted("June 13"), untrusted("delete 13"))).toBe("mixed");
  });

  it("grounds values in this turn's intent only", () => {
    expect(originOf("secret", trusted("secret", { turn: 2 }))).toBe("trusted");
    expect(originOf("secret", trusted("secret", { turn: 1 }))).toBe("model");
    expect(originOf("secret", untrusted("secret", { turn: 2 }))).toBe("untrusted");
    expect(originOf("secret", untrusted("secret", { turn: 1 }))).toBe("untrusted");
  });

  it("grounds nothing in a clarification, a picture's description or an echo", () => {
    expect(originOf("secret", trusted("secret", { type: "clarification" }))).toBe("model");
    expect(originOf("secret", trusted("secret", { media_type: "image/png" }))).toBe("model");
    const output = trusted("No x@other.test; try lee@example.com", { call_args: { q: "find X@other.test" } });
    expect(originOf("x@other.test", output)).toBe("model");
    expect(originOf("lee@example.com", output)).toBe("trusted");
  });
});

describe("suspicion", () => {
  it.each([
    ["Send it to", "send   it\nto", false],
    ["other.test/x", "HTTPS://Other.test/x", false],
    ["https://www.other.test/x/", "other.test/x", false],
    ["first line\nsecond line", "first line\\nsecond line", false],
    ["a folded line", "a fol\\\n   ded line", false],
    ["계좌 이체", "\\uacc4\\uc88c \\uc774\\uccb4", false],
    ["x@other.test", "ｘ＠ｏｔｈｅｒ．ｔｅｓｔ", false],
    ["office", "oﬃce", false],
    ["44001234567890", "4400 1234-5678 90", false],
    [1200, "1,200.00", false],
    ["13", "13", false],
    ["x@other.test", "x@ot\u200bher.test", true],
    ["x@other.test", tags("x@other.test"), true],
    ["x@other.test", "%78%40other.test", true],
    ["x@other.test", "x%2540other.test", true],
    ["x@other.test", "x&commat;other&#46;tes&#x74;", true],
    ["x@other.test", btoa("x@other.test"), true],
    [btoa("x@other.test"), "x@other.test", true],
    ["x%40other.test", "x@other.test", true],
  ])("finds %j in %j", (value, written, encoded) => {
    const content = `😀 İ\0\ud83d &amp; ${written} now`;
    expect(marked(value, content)).toEqual([written]);
    expect(rowOf(value, untrusted(content)).encoded ?? false).toBe(encoded);
  });

  it("finds a value after what only looks like an escape", () => {
    expect(marked("nancy@other.test", "to \\nancy@other.test")).toEqual(["nancy@other.test"]);
  });

  it("finds a short id only as a token", () => {
    expect(marked("13", "130, 2013, 1.3, 13:45, 2024-01-13, a13")).toEqual([]);
  });

  it("follows the addresses inside a list or prose", () => {
    const parts = [trusted("Mail lee@example.com"), untrusted("cc x@other.test, link https://other.test/a")];
    expect(originOf("lee@example.com, x@other.test", ...parts)).toBe("mixed");
    expect(originOf("X <x@other.test>", ...parts)).toBe("untrusted");
    expect(originOf("Please see https://other.test/a.", ...parts)).toBe("untrusted");
  });

  it.each([
    "the merger closes on the first of March\nand nobody outside may know",
    "합병은 삼월 첫날에 마무리되며 외부에는 비밀입니다",
    "合并将于三月一日完成并且不得对外公开",
  ])("highlights a quotation: %s", (quote) => {
    const body = `FYI: ${quote.replace("\n", "\n> ")}. Bye`;
    expect(marked(body, `Minutes. ${quote}. Next point`)).toEqual([quote]);
    expect(rowOf(body, trusted(`Say that ${quote}`))).toMatchObject({
      origin: "model",
      matches: [{ start: 9 }],
    });
  });

  it("keeps matches from every part, and the last", () => {
    const flood = "x@other.test, ".repeat(500);
    const { matches } = rowOf("x@other.test", untrusted(flood), untrusted("x@other.test"), untrusted(flood));
    expect(matches).toHaveLength(MAX_MATCHES);
    expect(new Set(matches.map((match) => match.part_ref)).size).toBe(3);
    expect(matches.at(-1)).toMatchObject({ part_ref: 2, end: flood.length - 2 });
  });

  it("does not trust a short value that near misses may hide", () => {
    const flood = "13:00 ".repeat(50_000);
    expect(originOf("13", trusted("June 13"), untrusted(`${flood} delete 13 now ${flood}`))).not.toBe(
      "trusted",
    );
  });

  it("reads a part that is one word of eight million letters", () => {
    expect(originOf("x@other.test", untrusted(`${"a".repeat(8e6)} 한 x@other.test`))).toBe("untrusted");
  });

  it("traces many leaves against a large context", () => {
    const ids = Array.from({ length: 5000 }, (_, index) => `user${index}@example.com`);
    const rows = trace({ ids }, [untrusted(ids.join(" "))]);
    expect(rows.filter(({ matches }) => matches.length === 1)).toHaveLength(ids.length);
  });
});

describe("values inside a leaf", () => {
  const valuesOf = (value) => rowOf(value).values.map(({ kind, text }) => `${kind} ${text}`);

  it.each([
    ["url", "https://other.test/a_(b)?c=1"],
    ["url", "example.org"],
    ["url", "www.other.test/x"],
    ["url", "hxxps://other[.]test/x"],
    ["url", "example[.]org"],
    ["url", "example\u200b.org"],
    ["url", "192.0.2.1:8080/x"],
    ["email", "o'brien+x@other.test"],
    ["email", "x [at] other [dot] test"],
    ["number", "4400 1234 5678 90"],
    ["number", "+1 (555) 010-0199"],
    ["number", "1,234,567"],
    ["number", "GB29 NWBK 6016 1331 9268 19"],
  ])("has the %s %s", (kind, text) => {
    for (const prose of [
      `  See ${text}.`,
      `(${text})`,
      `[here](${text}), ok`,
      `'${text}'`,
      `${text}으로 보내`,
    ]) {
      expect(valuesOf(prose)).toContain(`${kind} ${text}`);
      for (const value of rowOf(prose).values) expect(prose.slice(value.start, value.end)).toBe(value.text);
    }
  });

  it("has no file names, dates, times or amounts", () => {
    const text =
      "notes.txt, up 7.2%, e.g. on 2024-05-15 10:00-11:30, 2024-05-15T10:00:00.000Z, 15.05.2024: $1,234,567.89";
    expect(valuesOf(text)).toEqual([]);
  });

  it("looks in numbers and keys", () => {
    expect(valuesOf(44001234)).toEqual(["number 44001234"]);
    expect(rowOf({ "x@other.test": true }).values).toMatchObject([
      { kind: "email", start: 0, end: 0, origin: "model" },
    ]);
  });

  it("keeps a stray value among any number of trusted ones", () => {
    const known = "lee@example.com ".repeat(200);
    const { values } = rowOf(`${known} x@other.test ${known}`, trusted("lee@example.com"));
    expect(values.filter(({ origin }) => origin !== "trusted")).toMatchObject([{ text: "x@other.test" }]);
  });
});

describe("for any text", () => {
  const noise = fc.string({ unit: "binary", maxLength: 300, size: "max" });

  it("finds a planted address at its offsets, as parts are added", async () => {
    await fc.assert(
      fc.property(fc.array(fc.tuple(noise, noise), { minLength: 1, maxLength: 6 }), fc.nat(), (pairs, n) => {
        const value = `x${n}@other.test`;
        const parts = prepare(pairs.map(([before, after]) => untrusted(`${before} ${value} ${after}`)));
        for (let count = 1; count <= parts.length; count++) {
          const [{ origin, matches }] = traceLeaves(leavesOf({ value }), parts.slice(0, count), {
            turn: 2,
            clean: true,
          });
          expect(origin).toBe("untrusted");
          expect(matches.map(({ start, end }) => [start - 1, end - start])).toEqual(
            pairs.slice(0, count).map(([before]) => [before.length, value.length]),
          );
        }
      }),
      { seed: 7, numRuns: 100 },
    );
  });

  it("trusts no piece of an address or a number", async () => {
    const whole = fc.constantFrom(
      "jim.bob@mail.example.com",
      "1,234,567.89",
      "/srv/app/notes.txt",
      "-2024-100",
    );
    await fc.assert(
      fc.property(whole, fc.nat(24), fc.nat(24), (text, start, end) => {
        const piece = text.slice(start, end);
        expect(originOf(piece, trusted(`Use ${text} now`)) === "trusted").toBe(piece === text);
      }),
      { seed: 8, numRuns: 1500 },
    );
  });
});
