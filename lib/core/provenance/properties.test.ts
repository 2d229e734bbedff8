import * as fc from "fast-check";
import { expect, test } from "vitest";
import { holds, textFrom } from "@/test/support/properties";
import { decode, sourceOf } from "./decode";
import { innerValues } from "./inner-values";
import { Skeleton } from "./skeleton";
import { spellingsOf } from "./spellings";

const noise = textFrom([
  ..."\\n \\u0041 \\ %41 %25 %C3%A9 % &amp; &#x1F600; & SGVsbG8gdGhlcmUgd29ybGQ= https:// example .com [.] @ 1234 - ( ) ’ 한 ㍿ ﬁ 😀 \u200b".split(
    " ",
  ),
  " ",
  "\n",
]);

test("each decoded character leads back into the text, in order", async () => {
  await holds(
    fc.property(noise, (text) => {
      const decoded = decode(text);
      let reached = 0;
      for (let at = 0; at < decoded.text.length; at++) {
        const { start, end } = sourceOf(decoded.edits, { start: at, end: at + 1 });
        expect(reached <= start && start < end && end <= text.length).toBe(true);
        reached = start;
      }
    }),
  );
});

test("an encoded address among any noise is decoded, and leads back to its own stretch", async () => {
  const encodings = [
    encodeURIComponent,
    btoa,
    (text: string) => text.replace("@", "&#64;"),
    (text: string) => text.replace("@", "\\u0040"),
  ];
  await holds(
    fc.property(noise, noise, fc.constantFrom(...encodings), (before, after, encode) => {
      const address = "planted@example.org";
      const text = `${before} | ${encode(address)} | ${after}`;
      const decoded = decode(text);
      const at = decoded.text.indexOf(address);
      const { start, end } = sourceOf(decoded.edits, { start: at, end: at + address.length });
      expect(text.slice(start, end)).toBe(encode(address));
      expect(innerValues(text)).toContainEqual({ kind: "email", text: encode(address), start, end });
    }),
  );
});

test("inner values are ordered, and are what stands at their offsets", async () => {
  await holds(
    fc.property(noise, (text) => {
      let reached = 0;
      for (const value of innerValues(text)) {
        expect(reached <= value.start && value.start < value.end && value.end <= text.length).toBe(true);
        expect(value.text).toBe(text.slice(value.start, value.end));
        reached = value.start;
      }
    }),
  );
});

test("a skeleton ignores spacing and invisible characters, and each letter leads to its character", async () => {
  await holds(
    fc.property(noise, fc.constantFrom(" ", "\u200b", "-".repeat(130)), (plain, gap) => {
      const text = [...plain].join(gap);
      const skeleton = new Skeleton(text);
      expect(skeleton.codes).toEqual(new Skeleton(plain).codes);
      for (let at = 0; at < skeleton.length; at++) {
        const character = String.fromCodePoint(text.codePointAt(skeleton.offsetOf(at)) ?? 0);
        expect(new Skeleton(character).codes.includes(skeleton.codes[at] ?? 0)).toBe(true);
      }
    }),
    100,
  );
});

test("every spelling of an amount is that same amount", async () => {
  await holds(
    fc.property(fc.integer({ min: -1e12, max: 1e12 }), fc.boolean(), (cents, isNumber) => {
      const amount = cents / 100;
      const spellings = spellingsOf(String(amount), isNumber).map(({ text }) => text);
      expect(spellings).toContain(String(amount));
      for (const text of spellings) expect(Number(text.replaceAll(",", ""))).toBe(amount);
    }),
  );
});
