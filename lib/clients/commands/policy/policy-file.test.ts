import { expect, test } from "vitest";
import { parse } from "yaml";
import { inspect } from "./policy-file";
import { rewrite } from "./rewrite";

const withRule = (when: string) =>
  `tools: {}\nagents: {}\nrules:\n  - id: a\n    then: deny\n    when: ${when}\n`;

test.each([
  withRule("tainted && HERE"),
  withRule(`'tool == ''a'' && HERE'`),
  withRule(String.raw`"tool == \"\u00e9\"\n && HERE"`),
  withRule(">- # why\n      tainted &&\n        HERE"),
  withRule("|\n      tainted &&\n      HERE").replaceAll("\n", "\r\n"),
  "agents: {}\ntools:\n  a/b: { effect: read, HERE: 1 }",
  "agents: {}\ntools:\n  HERE: {}",
  "tools: {}\nagents:\n  bot: { tools: [HERE] }",
  "HERE: 1\nagents: {}\ntools: {}",
  "tools:\n  HERE: 1\n  HERE: 2",
])("an error points at its place in %j", (text) => {
  const lines = text.slice(0, text.lastIndexOf("HERE")).split("\n");
  const place = `p.yaml:${lines.length}:${(lines.at(-1)?.length ?? 0) + 1}: error: `;
  expect(inspect("p.yaml", text).errors).toEqual([expect.stringContaining(place)]);
});

test("a rewrite follows aliases and merges to the policy that it was given", () => {
  const text =
    "tools:\n  a: &base { effect: read } # first\n  b: *base\n  c: { <<: *base, internal: true }\nagents: {}\n";
  const policy = {
    tools: { a: { effect: "write" }, b: { effect: "read" }, c: { effect: "read" } },
    agents: {},
  } as const;
  expect(parse(rewrite(text, policy), { merge: true })).toEqual(policy);
  expect(rewrite(text, policy)).toContain("# first");
});

test.each(["{}", "{ old: {} }", "{ <<: { old: {} } }"])("a rewrite of %s keeps a key named <<", (before) => {
  const text = `agents: {}\ntools:\n  a: { effect: read, args: { properties: ${before} } }\n`;
  const args = { properties: { "<<": { type: "string", const: " \n" } } };
  const policy = { agents: {}, tools: { a: { effect: "read", args } } } as const;
  expect(parse(rewrite(text, policy), { merge: true })).toEqual(policy);
});
