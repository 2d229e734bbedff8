// biome-ignore-all lint/suspicious/noThenProperty: `then` is a field of the policy
import { expect, test } from "vitest";
import { ok } from "./support/client";
import { filterSchema, nestedFilter, rows } from "./support/costly-inputs";
import { serveWorld } from "./support/serve-world";

const tool = { effect: "read", internal: true };
const tools = {
  search: { ...tool, args: filterSchema() },
  tag: { ...tool, args: { properties: { rows: { type: "array", uniqueItems: true } } } },
  load: tool,
  pair: tool,
};
const rules = [
  { id: "no-x", tools: ["load"], when: "'x' in args.rows.map(r, r.name)", then: "deny" },
  {
    id: "cubic",
    tools: ["pair"],
    when: "args.rows.all(a, args.rows.all(b, args.text.lowerAscii() != a.name + b.name)) && false",
    then: "deny",
  },
];
const { world } = await serveWorld({ tools, rules, agents: { bot: { tools: Object.keys(tools) } } });
const submit = async (name, args) => (await world.openSession()).submit(name, args);

test("a rule that maps 15,000 rows lets them run, and finds the one that it forbids", async () => {
  await ok(world.redeem(await submit("load", { rows: rows(15_000) })));
  expect(await submit("load", { rows: [...rows(15_000), { name: "x" }] })).toMatchObject({
    decision: "DENY_POLICY",
    confirmation_id: null,
    reasons: [{ code: "rule", rule: "no-x" }],
  });
});

test("a filter 30 deep runs, and a wrong one is told where it is wrong", async () => {
  await ok(world.redeem(await submit("search", { filter: nestedFilter(30) })));
  expect(await submit("search", { filter: nestedFilter(30, { field: 7 }) })).toMatchObject({
    decision: "DENY_ARGS",
    confirmation_id: null,
    reasons: [{ message: `The argument /filter${"/children/0".repeat(30)}/field must be string.` }],
  });
});

test("15,000 different objects run, and one said twice does not", async () => {
  await ok(world.redeem(await submit("tag", { rows: rows(15_000) })));
  expect(await submit("tag", { rows: [{ name: "row 0" }, ...rows(15_000)] })).toMatchObject({
    decision: "DENY_ARGS",
    confirmation_id: null,
    reasons: [{ message: expect.stringContaining("items ## 0 and 1 are identical") }],
  });
});

test("a rule that would run for hours refuses the call, and the next call is served", async () => {
  expect(await submit("pair", { rows: rows(2000), text: "word ".repeat(20_000) })).toMatchObject({
    decision: expect.stringMatching(/^DENY_/),
    confirmation_id: null,
  });
  await ok(world.redeem(await submit("pair", { rows: rows(3), text: "word" })));
});
