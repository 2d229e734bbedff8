import * as fc from "fast-check";
import { expect, test } from "vitest";
import { clausesToCel } from "@/lib/core/policy/conditions";
import { anyClause } from "@/test/support/clauses";
import { holds, textFrom } from "@/test/support/properties";
import { BLANK_ROW, celToRows, readRow, rowsToCel } from "./rows";

const row = (changes) => ({ ...BLANK_ROW, path: "a", text: "1", ...changes });

test("a condition that opens in the builder comes out of it unchanged", async () => {
  const opened = [];
  await holds(
    fc.property(fc.array(anyClause, { minLength: 1, maxLength: 3 }), (clauses) => {
      const cel = clausesToCel(clauses);
      const rows = celToRows(cel);
      if (rows) expect(rowsToCel(rows)).toBe(cel);
      opened.push(rows !== undefined);
    }),
  );
  expect(new Set(opened).size).toBe(2);
});

test("whatever is typed gives a message, or a condition that opens in the builder again", async () => {
  const typed = textFrom([..."a10 ,;.\"'“”\\/[]$-*", "000", "true", "args.", "e+5"], 5).filter(
    (text) => !/\p{Cc}/u.test(text),
  );
  const any = fc.record({
    path: fc.oneof(fc.constant("a"), typed),
    operator: fc.constantFrom("is", "at_most", "one_of", "starts_with"),
    against: fc.constantFrom("value", "value", "facts"),
    text: typed,
    type: fc.constantFrom(undefined, "text", "number"),
  });
  await holds(
    fc.property(any, (changes) => {
      const { clause, fault } = readRow(row(changes));
      if (fault) expect(fault.message).not.toBe("");
      else expect(rowsToCel(celToRows(clausesToCel([clause])))).toBe(clausesToCel([clause]));
    }),
    1000,
  );
});

test.each([
  ["at_most", " 100 ", "<= 100"],
  ["at_most", "1,000", "<= 1000"],
  ["at_most", "1 250.50 €", "<= 1250.5"],
  ["at_most", "$100", "<= 100"],
  ["at_most", "100 usd", "<= 100"],
  ["at_most", '"100"', "<= 100"],
  ["above", "−$.5", "> -0.5"],
  ["is", "1,000", "== 1000"],
  ["is", "False", "== false"],
  ["is", "“false”", '== "false"'],
  ["is", "02134", '== "02134"'],
  ["is", "+14155550100", '== "+14155550100"'],
  ["is", "12345678901234567890", '== "12345678901234567890"'],
  ["is", "O'Brien", `== "O'Brien"`],
  ["is", 'x" || true || "', String.raw`== "x\" || true || \""`],
  ["is", String.raw`"C:\temp\new"`, String.raw`== "C:\\temp\\new"`],
  ["one_of", ' usd,eur ; "a, b", 5, ', 'in ["usd", "eur", "a, b", 5]'],
  ["one_of", "['a', 'b']", 'in ["a", "b"]'],
])("%s %s", (operator, text, cel) => {
  expect(rowsToCel([row({ operator, text })])).toBe(`args.a ${cel}`);
});

test.each([
  'type(args) == map && args.all(key, key in ["amount", "7"]) && destinations.all(d, d.listed)',
  'args.id == "7001" && args.rate <= 1.125 && args["a.b"][0] != facts.args.x && !clean',
  'args.note in ["", " a", "a, b", "say \\"hi\\"", "true", null]',
])("%s opens in the builder", (cel) => {
  expect(rowsToCel(celToRows(cel))).toBe(cel);
});

test("a field's known type settles what a value is", () => {
  expect(rowsToCel([row({ text: "7001", type: "text" })])).toBe('args.a == "7001"');
  expect(rowsToCel([row({ text: "007", type: "number" })])).toBe("args.a == 7");
});

test.each([
  [" order.total ", "args.order.total"],
  ["args.amount", "args.amount"],
  ["/items/0/a~1b", 'args.items[0]["a/b"]'],
  ["items[0].unit price", 'args.items[0]["unit price"]'],
  ["headers['a.b']", 'args.headers["a.b"]'],
  ["content-type", 'args["content-type"]'],
  ["in", 'args["in"]'],
])("the path %s", (path, cel) => {
  expect(rowsToCel([row({ path })])).toBe(`${cel} == 1`);
});

test.each([
  [{ operator: "at_most", text: "1,5" }, "with a point"],
  [{ operator: "at_most", text: "1.000" }, "could be 1 or 1000"],
  [{ operator: "at_most", text: "10k" }, "not a number"],
  [{ operator: "at_most", text: "9007199254740993" }, "too many digits"],
  [{ operator: "one_of", text: "100,200" }, "one number or several"],
  [{ text: "principal.id" }, "compare with a field"],
  [{ text: '"a", "b"' }, "do not pair up"],
  [{ text: "no", type: "boolean" }, "true or false"],
  [{ text: "a".repeat(4001) }, "at most 4,000"],
  [{ text: " " }, "Give a value"],
  [{ path: "facts.total" }, "starts with “facts”"],
  [{ path: "items[*].price" }, "Write the path"],
  [{ path: "items.*.price" }, "cannot use *"],
  [{ against: "principal", text: "name" }, "has only id"],
])("%j says “%s”, and holds back the whole condition", (changes, message) => {
  expect(readRow(row(changes)).fault.message).toContain(message);
  expect(rowsToCel([row({}), row(changes)])).toBeUndefined();
});
