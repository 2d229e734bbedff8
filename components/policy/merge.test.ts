import * as fc from "fast-check";
import { expect, test } from "vitest";
import { mergePolicies } from "./merge";

const tools = fc.dictionary(
  fc.constantFrom("a", "b", "c"),
  fc.record({ effect: fc.constantFrom("read", "write") }),
);
const effectOf = (side, name) => side[name]?.effect;

test("an edit by either admin is kept, or reported as a conflict", async () => {
  await fc.assert(
    fc.property(tools, tools, tools, (base, mine, theirs) => {
      const { policy, conflicts } = mergePolicies({
        base: { tools: base, agents: {} },
        mine: { tools: mine, agents: {} },
        theirs: { tools: theirs, agents: {} },
      });
      for (const name of ["a", "b", "c"]) {
        const edits = [mine, theirs]
          .map((side) => effectOf(side, name))
          .filter((effect) => effect !== effectOf(base, name));
        expect(conflicts.some((path) => path[1] === name)).toBe(new Set(edits).size === 2);
        expect(effectOf(policy.tools, name)).toBe(edits.length > 0 ? edits[0] : effectOf(base, name));
      }
    }),
    { seed: 1, numRuns: 500 },
  );
});

test("rules merge by id, and unknown sections are kept", () => {
  const base = { tools: {}, agents: {} };
  expect(
    mergePolicies({
      base,
      mine: { ...base, rules: [{ id: "mine" }] },
      theirs: { ...base, rules: [{ id: "theirs" }], extra: 1 },
    }),
  ).toEqual({ policy: { ...base, rules: [{ id: "theirs" }, { id: "mine" }], extra: 1 }, conflicts: [] });
});

test("a waiver that one admin removed and the other edited is a conflict", () => {
  const having = (...waivers) => ({ tools: {}, agents: {}, ...(waivers.length > 0 && { waivers }) });
  const [small, wider, added] = [{ id: "a", when: "x < 5" }, { id: "a", when: "x < 50" }, { id: "b" }];
  expect(mergePolicies({ base: having(small), mine: having(small, added), theirs: having() })).toEqual({
    policy: having(added),
    conflicts: [],
  });
  expect(mergePolicies({ base: having(small), mine: having(wider), theirs: having() }).conflicts).toEqual([
    ["waivers", "a"],
  ]);
});

test("two edits of the allowlist conflict", () => {
  const listing = (...allow) => ({
    tools: {},
    agents: {},
    egress: { allow: allow.map((match) => ({ match })) },
  });
  const sides = { base: listing("a"), mine: listing("a", "b"), theirs: listing() };
  expect(mergePolicies(sides, "theirs")).toEqual({ policy: listing(), conflicts: [["egress", "allow"]] });
});
