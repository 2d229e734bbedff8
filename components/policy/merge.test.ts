import * as fc from "fast-check";
import { expect, test } from "vitest";
import { describeChanges } from "@/lib/core/policy/describe-changes";
import { findProblems } from "@/lib/core/policy/find-problems";
import { Policy } from "@/lib/core/schema/policy";
import { renamed, withoutTool } from "./edits";
import { mergePolicies, undone } from "./merge";

const TOOLS = ["pay", "mail", "fetch"];
const ask = JSON.parse('{"then": "ask"}');
const base = Policy.parse({
  tools: Object.fromEntries(TOOLS.map((name) => [name, { effect: "write", description: name }])),
  agents: { bot: { tools: TOOLS }, other: { tools: [] } },
  rules: TOOLS.map((name) => ({ id: `on-${name}`, tools: [name], when: "tainted", ...ask })),
  data: { allow: [{ detector: "card", tools: TOOLS }] },
  egress: { allow: TOOLS.map((tool) => ({ kind: "email", match: `${tool}@example.com`, tool })) },
});

const edited = (change, policy = base) => {
  const copy = structuredClone(policy);
  change(copy);
  return copy;
};
const limitOn = (tool, id = tool) => ({ id, tools: [tool], window: 60, max: 1, ...ask });

/** Each changes one item of its own, given the name that its tool has by then. */
const EDITS = {
  give: (policy, tool) => policy.agents.other.tools.push(tool),
  limit: (policy, tool, id) => (policy.limits = [...(policy.limits ?? []), limitOn(tool, id)]),
  waive: (policy, tool, id) =>
    (policy.waivers = [...(policy.waivers ?? []), { id, tools: [tool], when: `tool == "${tool}"` }]),
  exempt: (policy, tool) => policy.data.allow.push({ detector: "us_ssn", tools: [tool] }),
  list: (policy, tool, id) => policy.egress.allow.push({ kind: "url", match: `${id}.example.com`, tool }),
  unlist: (policy, _, id) =>
    (policy.egress.allow = policy.egress.allow.filter(({ match }) => match !== `${id}@example.com`)),
  quorum: (policy, tool) => (policy.tools[tool].reviewers = { ...policy.tools[tool].reviewers, quorum: 2 }),
  group: (policy, tool) => (policy.tools[tool].reviewers = { ...policy.tools[tool].reviewers, group: "g" }),
  tighten: (policy, _, id) => (policy.rules.find((rule) => rule.id === `on-${id}`).quorum = 3),
};
const STEPS = TOOLS.flatMap((tool) => [...Object.keys(EDITS), "rename"].map((kind) => ({ kind, tool })));

function after(steps) {
  const own = steps.filter(({ kind }) => kind !== "rename");
  return steps
    .filter(({ kind }) => kind === "rename")
    .reduce(
      (policy, { tool }) => renamed(policy, "tools", tool, `${tool}_2`),
      edited((policy) => own.map(({ kind, tool }) => EDITS[kind](policy, tool, tool))),
    );
}

/** Without the order of lists, or the grouping of exemptions. */
function meaning({ data, ...rest }) {
  const exempt = data.allow.flatMap(({ detector, tools }) => tools.map((tool) => `${detector} ${tool}`));
  const sorted = (_, value) => {
    if (Array.isArray(value)) return value.map((item) => JSON.stringify(item, sorted)).sort();
    return value && typeof value === "object"
      ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => a.localeCompare(b)))
      : value;
  };
  return JSON.stringify({ ...rest, exempt }, sorted);
}

test("edits of different items merge unasked into what one admin would have made, renames included", async () => {
  const steps = fc.subarray(STEPS, { maxLength: 8 });
  await fc.assert(
    fc.property(steps, steps, (mine, theirs) => {
      const { policy, conflicts } = mergePolicies({ base, mine: after(mine), theirs: after(theirs) });
      expect(conflicts).toEqual([]);
      expect(meaning(policy)).toBe(meaning(after([...new Set([...mine, ...theirs])])));
    }),
    { seed: 1, numRuns: 300 },
  );
});

test("a removed tool stays away unless it is chosen, and then comes back with its rule", async () => {
  const choices = [fc.constantFrom(...TOOLS), fc.constantFrom("mine", "theirs")];
  await fc.assert(
    fc.property(fc.subarray(STEPS, { maxLength: 6 }), ...choices, (steps, tool, side) => {
      const sides = { base, mine: after(steps), theirs: withoutTool(base, tool) };
      const { policy, conflicts } = mergePolicies(sides, () => side);
      const name = Object.keys(policy.tools).find((other) => other.startsWith(tool));
      expect(name !== undefined).toBe(side === "mine" && conflicts.length > 0);
      expect(policy.rules.some(({ tools }) => tools.includes(name))).toBe(name !== undefined);
      expect(findProblems(Policy.parse(policy))).toEqual([]);
    }),
    { seed: 2, numRuns: 200 },
  );
});

test.each([
  [
    "one field",
    (p) => (p.tools.pay.effect = "read"),
    (p) => (p.tools.pay.effect = "send"),
    "tools pay effect",
  ],
  ["an edit of a removed rule", (p) => (p.rules[0].when = "clean"), (p) => p.rules.shift(), "rules on-pay"],
  [
    "a wider entry that was removed",
    (p) => delete p.egress.allow[0].tool,
    (p) => p.egress.allow.shift(),
    "egress allow pay@example.com",
  ],
  [
    "a rule for all tools, or for more",
    (p) => delete p.rules[0].tools,
    (p) => p.rules[0].tools.push("mail"),
    "rules on-pay tools",
  ],
])("a true conflict is asked about: %s", (_, mine, theirs, path) => {
  const sides = { base, mine: edited(mine), theirs: edited(theirs) };
  for (const side of ["mine", "theirs"]) {
    const { policy, conflicts } = mergePolicies(sides, () => side);
    expect([policy, conflicts.map((one) => one.path.join(" "))]).toEqual([sides[side], [path]]);
  }
});

test("of two new names for a tool, the chosen one is used everywhere", () => {
  const [mine, theirs] = ["a", "b"].map((name) => renamed(base, "tools", "pay", name));
  const { policy, conflicts } = mergePolicies({ base, mine, theirs }, () => "theirs");
  expect([policy, conflicts.length]).toEqual([theirs, 1]);
});

test("undoing a removal keeps what was changed since", () => {
  const removal = { before: base, after: withoutTool(base, "pay") };
  const limit = (policy) => (policy.limits = [limitOn("mail")]);
  expect(meaning(undone(removal, edited(limit, removal.after)))).toBe(meaning(edited(limit)));
});

test("changes are told in words", () => {
  expect(
    describeChanges(
      base,
      after([
        { kind: "limit", tool: "mail" },
        { kind: "unlist", tool: "mail" },
      ]),
    ),
  ).toEqual(["Added the limit “mail”.", "Took mail@example.com off the allowlist."]);
  expect(describeChanges(base, renamed(base, "tools", "pay", "wire"))).toContain(
    "Renamed the tool “pay” to “wire”.",
  );
});
