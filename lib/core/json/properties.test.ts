import Big from "big.js";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { AppError } from "@/lib/core/errors";
import { digits, holds, json, textFrom } from "@/test/support/properties";
import { keepsItsDigits } from "./exact-number";
import { parseStrictJson } from "./parse-strict";
import { parseYaml } from "./parse-yaml";
import { toYaml } from "./to-yaml";

const PIECES = [
  '"a"',
  '"',
  "{",
  "}",
  "[",
  "]",
  ":",
  ": ",
  ",",
  "1",
  "-",
  "0",
  ".",
  "e",
  "\\",
  "null",
  " ",
  "\n",
  "  ",
];

test("a number keeps its digits exactly when decimal arithmetic says so", async () => {
  const exponent = fc.option(fc.integer({ min: -340, max: 320 }), { freq: 2 });
  await holds(
    fc.property(
      fc.bigInt(-(10n ** 18n), 10n ** 18n),
      fc.nat(18),
      digits(0, 18),
      exponent,
      (big, cut, fraction, power) => {
        const literal = `${big / 10n ** BigInt(cut)}${fraction && `.${fraction}`}${power === null ? "" : `e${power}`}`;
        const number = Number(literal);
        expect(keepsItsDigits(literal)).toBe(Number.isFinite(number) && Big(literal).eq(String(number)));
      },
    ),
  );
});

test("strict JSON gives what JSON.parse gives, or its own error", async () => {
  await holds(
    fc.property(textFrom(PIECES, 6), (text) => {
      let value: unknown;
      try {
        value = parseStrictJson(text);
      } catch (error) {
        return void expect(error).toBeInstanceOf(AppError);
      }
      expect(value).toEqual(JSON.parse(text));
    }),
  );
});

test("YAML that is written here reads back the same", async () => {
  const awkward = { "<<": { a: 1 }, blank: " \n" };
  expect(parseYaml(toYaml(awkward))).toEqual(awkward);
  const word = textFrom(
    ["<<", "~", "no", "0x1", "1e3", "#", ": ", "- ", "*a", "&a", "\n", " ", "\t", "---", "'"],
    4,
  );
  await holds(
    fc.property(
      fc.dictionary(word, fc.oneof(json, word, fc.array(word)), { noNullPrototype: true, maxKeys: 3 }),
      (value) => {
        expect(parseYaml(toYaml(value))).toEqual(value);
      },
    ),
  );
});

test("any YAML gives JSON, or the parser's own error", async () => {
  const marks = [
    "a",
    "- ",
    "? ",
    "&x ",
    "*x ",
    "<<: ",
    "!!binary ",
    "!!set ",
    "!!timestamp ",
    ".inf",
    "|",
    "---\n",
    "%YAML 1.1\n",
  ];
  await holds(
    fc.property(textFrom([...PIECES, ...marks], 8), (text) => {
      let value: unknown;
      try {
        value = parseYaml(text);
      } catch (error) {
        return void expect(error).toBeInstanceOf(AppError);
      }
      expect(JSON.parse(JSON.stringify(value))).toEqual(value);
    }),
  );
});
