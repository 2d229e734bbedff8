import * as fc from "fast-check";
import Papa from "papaparse";
import { expect, test } from "vitest";
import { AppError } from "@/lib/core/errors";
import { holds, textFrom } from "@/test/support/properties";
import { readEmail, splitMailList } from "./email";
import { entryKey, readEntry } from "./entry";
import { readHost } from "./host";
import { readIpRange } from "./ip-range";
import { readExpiry } from "./list/read-expiry";
import { readList } from "./list/read-list";
import { writeRows } from "./list/spreadsheet";
import { readUrl } from "./url";

const host = textFrom(
  ["example", ".com", ".", "A", "-", "_", "ü", "ß", "한", "xn--", "1", "0x", "ａ", "%41"],
  5,
);

test("a host's normal form is the URL standard's, and is its own normal form", async () => {
  await holds(
    fc.property(host, (written) => {
      const read = readHost(written);
      if (read) expect([readHost(read), new URL(`https://${written}`).hostname]).toEqual([read, read]);
    }),
  );
});

test("a normalised URL or mailbox reads as itself", async () => {
  const tail = textFrom(["/", "a", "..", ".", "%2e", "%2F", "%", "?", "#", ":443", ":80", ";", " "], 5);
  const local = textFrom(["a", "B", ".", "+", "'", "é", "=", "mailto:", "Name <", '"'], 4);
  await holds(
    fc.property(host, tail, local, (name, rest, user) => {
      const [url, mail] = [readUrl(`${name}.test${rest}`.trim()), readEmail(`${user}@${name}.test`.trim())];
      if ("value" in url)
        expect(readUrl(url.value)).toMatchObject({ value: url.value, route: { host: url.route?.host } });
      if ("value" in mail) expect(readEmail(mail.value)).toEqual(mail);
    }),
  );
});

test("a list of mailboxes splits into those that it was joined from", async () => {
  const mailbox = fc
    .tuple(fc.stringMatching(/^[a-z,; ]{0,8}$/), fc.nat())
    .map(([name, id]) => `"${name}" <u${id}@example.com>`);
  await holds(
    fc.property(fc.array(mailbox), fc.constantFrom(",", "; ", " ,, "), (all, joint) => {
      expect(splitMailList(all.join(joint))).toEqual(all);
    }),
  );
});

test("a range is refused, or starts at its own first address", async () => {
  await holds(
    fc.property(
      fc.oneof(fc.ipV4Extended(), fc.ipV6(), fc.constantFrom("10.0.0.0", "fd00::", "::")),
      fc.nat(140),
      (ip, length) => {
        const range = readIpRange(`${ip}/${length}`);
        if (!range || "problem" in range) return;
        expect(range.prefix.length).toBe(length);
        expect(range.prefix.bits.toString(2).padStart(range.prefix.width, "0").slice(length)).not.toContain(
          "1",
        );
      },
    ),
  );
});

test("a day in any locale's spelling is that day, or is refused as ambiguous", async () => {
  const day = fc.date({ min: new Date("2000-01-01"), max: new Date("2099-12-31"), noInvalidDate: true });
  const style = fc.constantFrom(
    ["en-US", "numeric"],
    ["en-GB", "2-digit"],
    ["de", "numeric"],
    ["ko", "numeric"],
    ["en-US", "long"],
    ["en-GB", "short"],
  );
  await holds(
    fc.property(day, style, (date, [locale, month]) => {
      const read = readExpiry(
        date.toLocaleDateString(locale, { timeZone: "UTC", year: "numeric", month, day: "numeric" }),
      );
      const iso = date.toISOString().slice(0, 10);
      if (typeof read === "string") expect(read).toBe(`${iso}T23:59:59Z`);
      else expect(read.problem).toMatch(new RegExp(`could be two days.*${iso}`));
    }),
  );
});

test("no cell starts a formula, at whichever separator a spreadsheet splits", async () => {
  const cell = textFrom(["=", "+", "-", "@", "\t", "\r", "\n", ";", ",", '"', "'", "a", "1"], 6);
  await holds(
    fc.property(
      fc.array(cell, { minLength: 1, maxLength: 4 }),
      fc.constantFrom(",", ";", "\t"),
      (row, delimiter) => {
        const cells = Papa.parse<string[]>(writeRows([["id", ...row]]), {
          delimiter,
          newline: "\r\n",
        }).data.flat();
        expect(cells.filter((text) => /^[=+\-@]/.test(text))).toEqual([]);
      },
    ),
  );
});

test("any pasted list gives rows, or the product's own error", async () => {
  const pieces = [
    "example.com",
    "a@example.com",
    "10.0.0.0/8",
    "kind",
    "match",
    "email",
    "2031-01-01",
    ",",
    ";",
    "\t",
    "\n",
    '"',
    "#",
    "*",
    " ",
    "- ",
    "[",
    "{",
    "|",
  ];
  await holds(
    fc.property(textFrom(pieces), (text) => {
      let rows: { line: number }[];
      try {
        ({ rows } = readList({ text }, { tools: {}, agents: {} }, new Date("2030-01-01")));
      } catch (error) {
        return void expect(error).toBeInstanceOf(AppError);
      }
      for (const { line } of rows)
        expect(text.split(/\r\n|[\n\r\v\f\u0085\u2028\u2029]/)[line - 1]).toBeDefined();
    }),
  );
});

test.each(['""@example.com', 'a.""@example.com', '"".a@example.com'])("%s is no mailbox", (text) => {
  expect(readEmail(text)).toHaveProperty("problem");
});

test("an entry is refused with a sentence, or is the same entry in capitals and with spaces round it", async () => {
  const match = textFrom(
    ["example.com", "a", ".", "*", "*.", "@", "*@", "https://", ":8080", "10.0.0.0", "[", "]", "co.uk"],
    4,
  );
  await holds(
    fc.property(
      fc.constantFrom("url", "email"),
      match.filter((text) => /^[ -~]*$/.test(text) && !/[^:/]\//.test(text)),
      (kind, match) => {
        const read = readEntry({ kind, match });
        if ("problem" in read) expect(read.problem).toMatch(/\.$/);
        else expect(entryKey({ kind, match: ` ${match.toUpperCase()}\t` })).toBe(entryKey({ kind, match }));
      },
    ),
    2000,
  );
});
