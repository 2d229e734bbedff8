// biome-ignore-all lint/suspicious/noThenProperty: `then` is a keyword of JSON Schema
import { Ajv } from "ajv";
import { Ajv2020 } from "ajv/dist/2020.js";
import addFormats from "ajv-formats";
import { formatNames } from "ajv-formats/dist/formats.js";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { Budget, MOST_STEPS, OverBudget } from "@/lib/core/gate/budget";
import { filterSchema, nestedFilter, rows } from "@/test/support/costly-inputs";
import { holds, textFrom } from "@/test/support/properties";
import { compileArgsSchema } from "./args-schema";

const PLAIN = { strict: false, ownProperties: true, addUsedSchema: false };
const plain = addFormats(new Ajv2020(PLAIN));
const plainDraft7 = new Ajv(PLAIN);
const key = fc.constantFrom("a", "b", "c");
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3, depthSize: "large" },
    fc.constantFrom(0, 1, "1", "a", "#0", null, true),
    fc.array(tie("value"), { maxLength: 3 }),
    fc.dictionary(key, tie("value"), { noNullPrototype: true }),
  ),
}));

/** `here` refers only to later definitions and `below` to any, so that every recursion goes down into the value. */
function schemas(here, below, isCurrent, depth = 2) {
  const simple = fc.oneof(
    fc.constantFrom(true, false, { uniqueItems: true }, { pattern: "^a" }, { minProperties: 2 }, ...here),
    fc.record({ type: fc.constantFrom("object", "array", "string") }),
    fc.record({ const: value }),
    fc.record({ enum: fc.tuple(value) }),
    fc.record({ required: fc.tuple(key) }),
    ...here.map((reference) => fc.constant(reference)),
  );
  if (depth === 0) return simple;
  const same = schemas(here, below, isCurrent, depth - 1);
  const inner = schemas(below, below, isCurrent, depth - 1);
  const several = fc.array(same, { minLength: 1, maxLength: 3 });
  const keywords = [
    { oneOf: several },
    { anyOf: several },
    { allOf: several },
    { not: same },
    { if: same, then: same, else: same },
    { properties: fc.dictionary(key, inner) },
    { additionalProperties: inner },
    { items: inner },
    { contains: inner },
    ...(isCurrent ? [{ unevaluatedProperties: inner }, { unevaluatedItems: inner }] : []),
  ];
  const some = fc.array(fc.oneof(...keywords.map((one) => fc.record(one))), { minLength: 1, maxLength: 2 });
  return fc.oneof(simple, { weight: 3, arbitrary: some.map((all) => Object.assign({}, ...all)) });
}

test.each([
  ["2020-12", true],
  ["draft 7", false],
])("any recursive schema of %s accepts what plain Ajv accepts", async (_, isCurrent) => {
  const all = [{ $ref: "#/definitions/one" }, { $ref: "#/definitions/two" }];
  const schema = fc.record({
    allOf: fc.tuple(schemas(all, all, isCurrent)),
    definitions: fc.record({ one: schemas(all.slice(1), all, isCurrent), two: schemas([], all, isCurrent) }),
  });
  const dialect = isCurrent ? {} : { $schema: "http://json-schema.org/draft-07/schema#" };
  const answers = new Set();
  await holds(
    fc.property(schema, fc.array(value, { minLength: 20, maxLength: 20 }), (made, values) => {
      const whole = JSON.parse(JSON.stringify({ ...dialect, ...made }));
      const [check, expected] = [compileArgsSchema(whole), (isCurrent ? plain : plainDraft7).compile(whole)];
      for (const one of values) {
        answers.add(expected(one));
        expect(check(one) === undefined).toBe(expected(one));
      }
    }),
    60,
  );
  expect(answers.size).toBe(2);
});

test("a remembered reference still tells which properties it evaluated, and only those", () => {
  const base = { $ref: "#/$defs/base" };
  const check = compileArgsSchema({
    $defs: { base: { anyOf: [{ properties: { a: base } }, { properties: { b: base } }] } },
    properties: {
      x: {
        allOf: [
          { ...base, properties: { c: true } },
          { ...base, unevaluatedProperties: false },
        ],
      },
    },
  });
  expect(check({ x: { a: {}, b: {} } })).toBeUndefined();
  expect(check({ x: { a: {}, c: 1 } })).toContain("unevaluated properties: c");
});

test("a dynamic reference gives plain Ajv's answer, also when its anchor is bound between two visits", async () => {
  const tree = { $ref: "#/$defs/tree" };
  const schema = {
    $defs: {
      strict: { $dynamicAnchor: "node", maxProperties: 1 },
      tree: { additionalProperties: { $dynamicRef: "#node" } },
    },
    properties: {
      c: { $ref: "#/$defs/strict" },
      a: { allOf: [tree, { $ref: "#/$defs/strict" }, tree] },
    },
  };
  const [check, expected] = [compileArgsSchema(schema), plain.compile(schema)];
  expect(check({ a: { a: { a: 1, b: 1 } } })).toContain("/a/a must NOT have more than 1");
  await holds(fc.property(value, (a) => (check({ a }) === undefined) === expected({ a })));
});

test("each format accepts what it does in plain Ajv", async () => {
  const text = fc.oneof(
    textFrom([..."a1:@/.-%# "], 8).map((rest) => `http://${rest}a.bc`),
    textFrom(["2027-01-04", "T", "10:00:00", "Z", "a", "@", "b.co", "/", "(", "P1D", "1.2.3.4", "::"], 4),
  );
  for (const format of formatNames) {
    const schema = { properties: { a: { format } } };
    const [check, expected] = [compileArgsSchema(schema), plain.compile(schema)];
    await holds(fc.property(text, (a) => (check({ a }) === undefined) === expected({ a })));
  }
});

test.each(["oneOf", "anyOf"])("a filter under %s costs a few steps a level", (combinator) => {
  const check = compileArgsSchema(filterSchema(combinator));
  expect(check({ filter: nestedFilter(30) }, new Budget(1000))).toBeUndefined();
  expect(check({ filter: nestedFilter(30, { field: 7 }) }, new Budget(3000))).toMatch(
    /0\/field must be string/,
  );
});

test.each([
  [{ uniqueItems: true }, rows(20_000)],
  [{ items: { enum: rows(5000).map(({ name }) => name) } }, Array(20_000).fill("row 4999")],
  [{ contains: { $ref: "#" } }, [...Array(20_000).fill(1), {}]],
])("a long list costs a few steps an item (%#)", (a, list) => {
  const check = compileArgsSchema({ type: "object", properties: { a } });
  expect(check({ a: list }, new Budget(200_000))).toBeUndefined();
  expect(() => check({ a: list }, new Budget(1000))).toThrow(OverBudget);
});

test("values with the names of JavaScript's own members are compared like any other", () => {
  const check = compileArgsSchema({ properties: { a: { uniqueItems: true } } });
  expect(check({ a: [{ valueOf: 1 }, { valueOf: 2 }] })).toBeUndefined();
  expect(check({ a: [{ constructor: {} }, { constructor: {} }] })).toContain("duplicate");
});

test("a schema that doubles its work with each definition is stopped", () => {
  const twice = (next) => ({ allOf: [{ $ref: `#/$defs/${next}` }, { $ref: `#/$defs/${next}` }] });
  const $defs = Object.fromEntries(Array.from({ length: 40 }, (_, level) => [level, twice(level + 1)]));
  const check = compileArgsSchema({
    $defs: { ...$defs, 40: { type: "string" } },
    properties: { a: twice(0) },
  });
  expect(() => check({ a: "text" }, new Budget(50_000))).toThrow(OverBudget);
  expect(() => check({ a: "text" }, new Budget(MOST_STEPS, 2))).toThrow(OverBudget);
});

test.each([
  [{ pattern: "a[ab]{999}[cd]" }, `a${"b".repeat(999)}c`, rows(40_000).map((_, at) => at.toString(2))],
  [{ format: "url" }, "http://a.bc", ["http://", "@a.bc/".repeat(100_000), " "]],
])("%j is stopped in the middle of a text, and is right afterwards", (a, good, pieces) => {
  const check = compileArgsSchema({ properties: { a } });
  const slow = pieces.join("").replaceAll("0", "a").replaceAll("1", "b");
  expect(() => check({ a: slow }, new Budget(5000))).toThrow(OverBudget);
  expect(check({ a: good })).toBeUndefined();
  expect(check({ a: "ab" })).toContain("must match");
});
