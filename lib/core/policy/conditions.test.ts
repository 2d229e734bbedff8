import * as fc from "fast-check";
import { expect, test } from "vitest";
import { Budget } from "@/lib/core/gate/budget";
import { decide } from "@/lib/core/gate/decide";
import { examine } from "@/lib/core/gate/examine";
import { NO_HISTORY } from "@/lib/core/gate/types";
import { isJsonObject } from "@/lib/core/schema/common";
import { anyClause } from "@/test/support/clauses";
import { holds } from "@/test/support/properties";
import { compilePolicy } from "./compile";
import { celToClauses, clausesToCel, describeClauses, describeCondition, OPERATORS } from "./conditions";

test("any clauses come back from their CEL", async () => {
  await holds(
    fc.property(fc.array(anyClause, { minLength: 1, maxLength: 4 }), (clauses) => {
      expect(celToClauses(clausesToCel(clauses))).toEqual(clauses);
    }),
  );
});

function isWaived(when, args, facts, clean) {
  const document = {
    tools: { act: { effect: "write", internal: true } },
    agents: { bot: { tools: ["act"] } },
    waivers: [{ id: "built", tools: ["act"], when }],
  };
  const policy = compilePolicy(document, 1);
  const budget = new Budget(Number.POSITIVE_INFINITY);
  const session = { agent: "bot", principal: { id: "p" }, hasTool: true };
  const question = { session, tool: "act", turn: 1, now: new Date(0), grants: [], facts, clean };
  const material = { policy, args, argsLength: 0, parts: () => [], budget, readingBudget: budget };
  const findings = examine(material, question);
  const control = { policy, killSwitches: [] };
  return decide({ control, question, findings, history: NO_HISTORY }).decision === "ALLOW";
}

const ofType = (type, test) => (a, b) => typeof a === type && test(a, b);
/** A tool may take any of these for another. */
const ONES = [1, "1", true];
const differs = (a, b) => a !== b && !(ONES.includes(a) && ONES.includes(b));
/** What the words of a sentence mean, written without CEL. */
const MEANINGS = {
  is: (a, b) => a === b,
  "is not": differs,
  "is at most": ofType("number", (a, b) => a <= b),
  "is at least": ofType("number", (a, b) => a >= b),
  "is below": ofType("number", (a, b) => a < b),
  "is above": ofType("number", (a, b) => a > b),
  "is one of": (a, b) => b.includes(a),
  "is none of": (a, b) => b.every((item) => differs(a, item)),
  "starts with": ofType("string", (a, b) => a.startsWith(b)),
  "ends with": ofType("string", (a, b) => a.endsWith(b)),
  contains: ofType("string", (a, b) => a.includes(b)),
  "has only items among": (a, b) => Array.isArray(a) && a.every((item) => b.includes(item)),
  "has at most": (a, b) => Array.isArray(a) && a.length <= b,
  "has no fields but": (a, b) => isJsonObject(a) && Object.keys(a).every((key) => b.includes(key)),
};

test.each(Object.entries(OPERATORS))(
  "the gate waives just what “%s” says",
  async (operator, { takes, words }) => {
    const number = fc.constantFrom(-1, 0, 1, 1.5, 2, 1e20);
    const text = fc.constantFrom("a", "1", 'a"\\', '"\\');
    const any = fc.oneof(number, text, fc.constantFrom(true, null));
    const list = fc.array(any, { minLength: 1, maxLength: 3 });
    const given = fc.oneof(number, text, any, list, fc.constantFrom(undefined, [], { a: 1 }, {}));
    const key = fc.constantFrom("amount", "unit price", "in", "a.b");
    const bounds = { any, number, text, list }[takes];
    const answers = new Set();
    await holds(
      fc.property(key, given, bounds, fc.boolean(), fc.nat(5), (name, actual, bound, isFact, dice) => {
        const value = isFact ? { source: "facts", keys: ["bounds", 0] } : bound;
        const clauses = [
          { subject: { source: "args", keys: [name] }, operator, value },
          { flag: "clean", holds: true },
        ];
        const [args, clean] = [actual === undefined ? {} : { [name]: actual }, dice > 0];
        const expected = clean && actual !== undefined && MEANINGS[words](actual, bound);
        expect(describeClauses(clauses)).toContain(` ${words} `);
        expect(isWaived(clausesToCel(clauses), args, { bounds: [bound] }, clean)).toBe(expected);
        answers.add(expected);
      }),
      120,
    );
    expect(answers.size).toBe(2);
  },
);

test.each([
  [
    "facts.order.customer == principal.id && args.amount > 0 &&\n (args['amount'] <= facts.order.total && args.amount <= 1000.0)",
    "the fact order.customer is the principal's id, and amount is above 0 and is at most the fact order.total and is at most 1,000",
  ],
  [
    "!clean && grounded && args.url.startsWith('https://a/')",
    "the session is not clean, the user's words ground it, and url starts with “https://a/”",
  ],
  ["type(args.to) == list && args.to.all(x, x in ['a', 1])", "to has only items among (“a”, 1)"],
  ["type(args.to) == list && args.to.size() <= 1", "to has at most 1 item"],
  [
    "destinations.all(one, one.listed) && type(args) == map && args.all(k, k in ['to'])",
    "every destination is on the allowlist, and the call has no fields but (“to”)",
  ],
])("%s has a sentence", (cel, sentence) => {
  expect(describeCondition(cel)).toBe(sentence);
});

test.each([
  "",
  "true",
  "args.a <=",
  "args.a == 1 || clean",
  "args.a == 1 // agreed with finance",
  "args.a == 9007199254740993",
  "args.a <= '2030'",
  "args.a + 1 <= 2",
  "has(args.a) == true",
  "args == facts",
  "args.a == [1]",
  "!(args.a == 1)",
  "startsWith(args.a, 'a')",
  "size(args.text) <= 500",
  "type(args.a) == list",
  "type(args.a) == map && size(args.a) <= 1",
  "destinations.all(d, has(d.listed))",
  "destinations.exists(d, d.listed)",
  "type(args.a) == list && size(args.b) <= 1",
  "type(args.a) == list && args.a.exists(x, x in [1])",
  "type(args.a) == list && args.a.all(x, args.b in [1])",
  "type(args.a) == list && args.a.all(facts, facts in facts.b)",
])("“%s” stays CEL", (cel) => {
  expect(celToClauses(cel)).toBeUndefined();
});
