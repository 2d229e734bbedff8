// biome-ignore-all lint/suspicious/noThenProperty: `then` is a field of the policy

import * as fc from "fast-check";
import { expect, test } from "vitest";
import { compilePolicy } from "@/lib/core/policy/compile";
import { Budget } from "./budget";
import { decide } from "./decide";
import { examine } from "./examine";
import { NO_HISTORY } from "./types";

const rule = fc.record({
  when: fc.constantFrom(
    "true",
    "false",
    "args.amount > 100",
    "args.to.endsWith('.test')",
    "args.missing",
    "1",
    "effect == 'send'",
    "!tainted",
  ),
  then: fc.constantFrom("ask", "deny"),
  tools: fc.constantFrom(undefined, ["pay"], ["look"]),
  quorum: fc.constantFrom(undefined, 1, 3),
  group: fc.constantFrom(undefined, "finance", "principal"),
});
const call = fc.record({
  tool: fc.constantFrom("pay", "look", "unknown"),
  approval: fc.constantFrom("always", "never"),
  unlisted: fc.constantFrom("ask", "deny"),
  args: fc.record(
    {
      amount: fc.oneof(fc.integer(), fc.constantFrom("500", null)),
      to: fc.constantFrom("a@example.com", "x@other.test", "?"),
    },
    { requiredKeys: [] },
  ),
});

function verdictOf({ tool, approval, unlisted, args }, rules) {
  const document = {
    tools: {
      pay: { effect: "send", approval, destinations: [{ path: "/to", kind: "email" }] },
      look: { effect: "read" },
    },
    agents: { bot: { tools: ["pay", "look"] } },
    rules: rules.map((one, index) => ({ ...one, id: `rule-${index}` })),
    egress: { unlisted, allow: [{ kind: "email", match: "*@example.com" }] },
  };
  const policy = compilePolicy(document, 1);
  const budget = new Budget(Number.POSITIVE_INFINITY);
  const session = { agent: "bot", principal: { id: "p", email: "p@example.com" }, hasTool: true };
  const question = {
    session,
    tool,
    turn: 1,
    trigger: "user",
    now: new Date(0),
    grants: [],
    clean: false,
    isRepeat: false,
  };
  const findings = examine(
    { policy, args, argsLength: 0, parts: () => [], budget, readingBudget: budget },
    question,
  );
  return decide({ control: { policy, killSwitches: [] }, question, findings, history: NO_HISTORY });
}

const strictness = ({ decision }) =>
  decision === "ALLOW" ? 0 : decision === "REQUIRE_HUMAN_APPROVAL" ? 1 : 2;

test("adding a rule, anywhere in the list, never loosens the answer or drops an approval", async () => {
  const property = fc.property(
    call,
    fc.array(rule, { maxLength: 3 }),
    rule,
    fc.nat(3),
    (subject, rules, added, at) => {
      const before = verdictOf(subject, rules);
      const after = verdictOf(subject, rules.toSpliced(at, 0, added));
      expect(strictness(after)).toBeGreaterThanOrEqual(strictness(before));
      if (strictness(after) === 1)
        expect(after.requirements).toEqual(expect.arrayContaining(before.requirements));
    },
  );
  await fc.assert(property, { seed: 4, numRuns: 500 });
});
