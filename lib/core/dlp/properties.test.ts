import * as fc from "fast-check";
import { expect, test } from "vitest";
import { digits, holds, textFrom } from "@/test/support/properties";
import { findNumbers } from "./numbers";
import { readingsOf } from "./readings";

function found(text: string) {
  const all: string[] = [];
  findNumbers(text, "", (detector) => all.push(detector));
  return all;
}

test("of a card's ten possible last digits, Luhn's alone is found, however it is grouped", async () => {
  const DOUBLED = [0, 2, 4, 6, 8, 1, 3, 5, 7, 9];
  await holds(
    fc.property(digits(14), fc.constantFrom("", " ", "-", "."), (middle, joint) => {
      const sum = [...`4${middle}`].reduce(
        (total, digit, at) => total + (at % 2 ? +digit : (DOUBLED[+digit] ?? 0)),
        0,
      );
      const isFound = (last: number) =>
        found(`Pay with ${`4${middle}${last}`.match(/.{4}/g)?.join(joint)} today`).includes("card");
      expect([0, 1, 2, 3, 4, 5, 6, 7, 8, 9].filter(isFound)).toEqual([(10 - (sum % 10)) % 10]);
    }),
  );
});

test("a resident number with any real birth date is found, and an id or a time is not", async () => {
  const date = fc.date({ min: new Date("2002-01-01"), max: new Date("2030-01-01"), noInvalidDate: true });
  await holds(
    fc.property(date, digits(6), fc.uuid(), (born, rest, id) => {
      expect(found(`${born.toISOString().slice(2, 10).replaceAll("-", "")}-3${rest}`)).toEqual(["kr_rrn"]);
      expect(found(`${id} at ${born.toISOString()} (${born.getTime()})`)).toEqual([]);
    }),
  );
});

test("one reading of encoded text holds the text, and the first is what was written", async () => {
  const encodings = [
    (text: string) => Buffer.from(text).toString("hex"),
    (text: string) => Buffer.from(text).toString("base64"),
    (text: string) => encodeURIComponent(text),
    (text: string) => [...text].join("\u200b"),
    (text: string) => [...text].map((sign) => `&#${sign.codePointAt(0)};`).join(""),
  ];
  const plain = textFrom(["a", "Z", "7", " ", "=", "é", "비밀", "🔑"]).filter((text) =>
    /^[\w =é비밀🔑]*$/u.test(text),
  );
  await holds(
    fc.property(plain, fc.constantFrom(...encodings), (rest, encode) => {
      const text = `The word is ${rest}`;
      const readings = readingsOf(encode(text));
      expect(readings[0]).toBe(encode(text));
      expect(readings).toContain(text);
    }),
  );
});
