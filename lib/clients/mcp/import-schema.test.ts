import { expect, test } from "vitest";
import { compileArgsSchema } from "@/lib/core/policy/args-schema";
import { draftTool } from "@/lib/core/policy/draft-tool";
import { importSchema, sampleArgs } from "./import-schema";

const text = { type: "string" };
const $defs = {
  level: { ...text, default: "info" },
  tree: { type: "array", items: { $ref: "#/$defs/tree" } },
};
const check = (x, args) =>
  compileArgsSchema(importSchema({ properties: { x }, required: ["x"], additionalProperties: false, $defs }))(
    args,
  );

test.each([
  [{ ...text, format: "uuid", pattern: "^.{36}$" }, { x: "0123456789abcdef0123456789abcdef" }],
  [text, { x: "a", unknown: 1 }],
  [{ $ref: "#/$defs/level" }, {}],
  [{ anyOf: [text, { type: "null" }] }, {}],
  [{ type: "object", required: ["a"], properties: { b: text } }, { x: { b: null } }],
  [{ type: "array", items: text }, { x: '["a"]' }],
  [{ ...text, format: "json" }, { x: { emoji: "x" } }],
  [{ type: "integer", maximum: 5, exclusiveMaximum: true, required: true }, { x: "100" }],
  [{ ...text, enum: ["asc"] }, { x: "ASC" }],
  [{ $ref: "#/$defs/tree" }, { x: [[[[[[[]]]]]]] }],
  [{ $ref: "https://example.com/other.json" }, { x: 1 }],
  [{ type: "any" }, { x: [] }],
])("%j takes %j, as servers do", (schema, args) => {
  expect(check(schema, args)).toBeUndefined();
});

test("a missing argument and a value of another shape are still refused", () => {
  expect(check(text, {})).toMatch(/required property 'x'/);
  expect(check({ type: "array", items: text }, { x: [{}] })).toMatch(/\/x\/0 must be string/);
});

test.each([
  [{ url: text, path: text }, ["/url url"]],
  [{ urls: { anyOf: [{ type: "array", items: text }, { type: "null" }] } }, ["/urls url"]],
  [{ to: { anyOf: [text, { type: "array", items: text }], description: "Email addresses" } }, ["/to email"]],
  [{ to: text, uri: { ...text, format: "uri" }, channel: { ...text, enum: ["beta"] } }, []],
  [{ data: { ...text, format: "uri", description: "URL or data URI of the file" } }, []],
  [{ cover: { anyOf: [{ properties: { url: text } }, text] } }, []],
])("the destinations of %j", (properties, expected) => {
  const { destinations = [] } = draftTool("act", [sampleArgs({ properties }, "act")]);
  expect(destinations.map(({ path, kind }) => `${path} ${kind}`)).toEqual(expected);
});
