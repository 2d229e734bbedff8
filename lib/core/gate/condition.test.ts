import { celEnv, parse, plan } from "@bufbuild/cel";
import { strings } from "@bufbuild/cel/ext";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { rows } from "@/test/support/costly-inputs";
import { holds } from "@/test/support/properties";
import { Budget, MOST_STEPS } from "./budget";
import { compileCondition } from "./condition";
import { toCel } from "./to-cel";

const PLAIN = celEnv({ funcs: strings });
const evaluate = (source, args, budget?) =>
  compileCondition(source, ["args"])({ args: () => toCel(args) }, budget);

/** In a form, L stands for a list, S for a string, B for a boolean and V for any value. */
const FORMS = {
  L: [
    "args.list|args.long|[]|[1, 'a', 2u]",
    "L.map(x, V)|L.filter(x, B)|L.map(x, B, V)|(L + L)|[V, V]|S.split(S)",
  ],
  S: [
    "args.text|'a'|''|'ab'|'^a.*b$'|'('|string(x)",
    "(S + S)|S.replace(S, S)|S.replace(S, S, 1)|S.replace(S, S, -1)|L.join(S)|S.upperAscii()|S.trim()|'%s'.format([V])",
  ],
  B: [
    "true|false|has(args.map.a)|(x == 1)",
    "(V in L)|(V == V)|(L != L)|L.all(x, B)|L.exists(x, B)|L.exists_one(x, B)|args.map.all(x, B)|(B && B)|(B ? B : B)|!B|S.matches(S)|S.contains(S)|(S < S)|(size(L) > S.lastIndexOf(S))|(S in args.map)|args.long.all(x, x in args.long)",
  ],
  V: ["x|1|2.0|null|args.map|args.absent|b'a'", "L|S|B|L[0]|{'a': V}"],
};

function expression(kind, depth) {
  const [leaves, forms] = FORMS[kind].map((all) => all.split("|"));
  if (depth === 0) return fc.constantFrom(...leaves);
  const filled = fc.constantFrom(...forms).chain((form) => {
    const pieces = form.split(/\b([LSBV])\b/);
    const made = pieces.map((piece, at) => (at % 2 ? expression(piece, depth - 1) : fc.constant(piece)));
    return fc.tuple(...made).map((all) => all.join(""));
  });
  return fc.oneof(fc.constantFrom(...leaves), { weight: 4, arbitrary: filled });
}

test("any condition gives the answer of the plain library", async () => {
  const item = fc.constantFrom(1, 2, "a", "ab", null, [1], { a: 1 });
  const args = fc.record({
    list: fc.array(item, { maxLength: 4 }),
    long: fc.array(item, { minLength: 32, maxLength: 34 }),
    text: fc.string({ unit: fc.constantFrom(..."ab $&"), maxLength: 6 }),
    map: fc.dictionary(fc.constantFrom("a", "b"), item),
  });
  const answers = new Set();
  await holds(
    fc.property(expression("B", 3), args, (body, values) => {
      const source = `['a'].all(x, ${body})`;
      const expected = plan(PLAIN, parse(source))({ args: toCel(values) });
      const answer = evaluate(source, values);
      answers.add(typeof answer === "boolean" ? answer : "error");
      if (typeof expected === "boolean") expect(answer).toBe(expected);
      else expect(answer).toBeInstanceOf(Error);
    }),
    400,
  );
  expect(answers.size).toBe(3);
});

const MANY = { rows: rows(20_000), names: rows(20_000).map(({ name }) => name), text: "a ".repeat(100_000) };

test.each([
  "'row 19999' in args.rows.map(r, r.name) && !('x' in args.rows.map(r, r.name))",
  "args.rows.filter(r, r.name != 'row 0')[19998].name == 'row 19999'",
  "args.rows.map(r, r.name.startsWith('row'), r.name) == args.names",
  "args.rows.map(r, r.name).join(',').split(',') + ['x'] == args.names + ['x']",
  "args.rows.all(r, r.name in args.names)",
  "args.names.exists_one(name, name.matches('^row 0$'))",
  "args.text.replace(' ', '').size() == 100000",
])("%s holds for 20,000 values, at a bounded cost for each", (source) => {
  expect(evaluate(source, MANY, new Budget(1_000_000))).toBe(true);
});

test.each([
  "args.rows.all(a, args.rows.all(b, true))",
  "args.rows.all(a, args.rows.exists(b, true))",
  "args.rows.all(a, args.rows == args.rows + [])",
  "args.rows.all(a, a in args.rows)",
  "args.rows.all(a, args.text.lowerAscii() != '')",
  "args.rows.all(a, !args.text.matches('a b'))",
  "args.rows.all(a, '%s'.format([args.rows]) != '')",
  "args.text.replace(' ', args.text) != ''",
  "args.names.join(args.text) != ''",
  "args.text.lastIndexOf(args.text.substring(100000) + 'b') < 0",
])("%s overdraws the budget, which no operator turns into an answer", (source) => {
  for (const budget of [new Budget(30_000), new Budget(MOST_STEPS, 2)]) {
    expect(evaluate(`${source} || true`, MANY, budget)).toBeInstanceOf(Error);
    expect(budget.isOverdrawn).toBe(true);
  }
});

test.each([
  ["args.value == true", "true", Error],
  ["args.value != true", " Yes", Error],
  ["args.value == true", 1, Error],
  ["args.value == '7001'", 7001, Error],
  ["args.value in [22, 23]", "22", Error],
  ["args.value == true", "false", false],
  ["args.value == 7001", "7002", false],
  ["args.value in [22, '22']", "22", true],
  ["args.value == 7001 || args.value == '7001'", "7001", true],
])("%s on %j, which a tool may convert, gives %s", (source, value, expected) => {
  const answer = evaluate(source, { value });
  expect(answer instanceof Error ? Error : answer).toBe(expected);
});
