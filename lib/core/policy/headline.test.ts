import * as fc from "fast-check";
import { expect, test } from "vitest";
import { checkPolicy } from "./check-policy";
import { fillHeadline, headlineText } from "./headline";

const ARGS = {
  amount: 0,
  order: { id: "A-17" },
  "a.b": null,
  to: [..."abcde"],
  items: [{ sku: 1 }, { sku: 2 }],
};

test.each([
  ["Refund { amount } on {order.id}", 'Refund "0" on "A-17"'],
  ["{items[1].sku} {items.0.sku} {/a.b}", '"2" "1" "null"'],
  ["Ship {items[*].sku}", 'Ship "1", "2"'],
  ["Mail {to}", 'Mail "a", "b", "c" and 2 more'],
  ["{reason} {constructor} {to.length}", "(no reason) (no constructor) (no to.length)"],
])("fills %s", (template, expected) => {
  expect(headlineText(fillHeadline(template, ARGS))).toBe(expected);
});

test("a long value keeps both ends, and a blank one can be seen", () => {
  const to = `customer@example.com${".x".repeat(500)}@attacker.example`;
  expect(fillHeadline("{to}{note}", { to, note: "" })).toMatchObject([
    { text: expect.stringMatching(/^customer@example\.com.*….*@attacker\.example$/), isCut: true },
    { text: '""', isCut: false },
  ]);
});

test("no value adds words, a line or much length", async () => {
  const text = fc.oneof(fc.string({ unit: "binary", maxLength: 200, size: "max" }), fc.constant("{b}\n"));
  await fc.assert(
    fc.property(text, (a) => {
      const [before, value, ...after] = fillHeadline("Pay {a} now", { a, b: "forged" });
      expect([before, ...after]).toEqual(["Pay ", " now"].map((text) => ({ kind: "words", text })));
      expect(value.kind).toBe("value");
      expect(value.text).toMatch(/^[^\n]{1,60}$/);
      expect(value.text.isWellFormed()).toBe(true);
    }),
    { seed: 1 },
  );
});

const check = (headline, args?) =>
  checkPolicy({ tools: { t: { effect: "write", headline, args } }, agents: {} });

test.each([
  ["Refund {amount", "never closed", 7],
  ["Refund amount}", "closes nothing", 13],
  ["Refund {}", "Name an argument", 7],
  ["Refund {{amount}}", "one pair", 7],
  ["Refund {order..id}", "not the path", 7],
])("%s is a problem", (headline, cause, offset) => {
  expect(check(headline).problems).toEqual([
    { path: "/tools/t/headline", message: expect.stringContaining(cause), offset },
  ]);
});

test("a placeholder that the schema lacks is a warning, unless the schema does not say", () => {
  const items = { type: "array", items: { type: "object", properties: { sku: { type: "string" } } } };
  const schema = { type: "object", properties: { items, meta: { type: "object" }, n: { type: "number" } } };
  expect(check("{items[0].sku} {items.*.sku} {meta.any} {n}", schema).warnings).toEqual([]);
  expect(check("{anything}").warnings).toEqual([]);
  const { warnings } = check("{amont} {items[0].name} {items.sku} {n.x}", schema);
  expect(warnings.map(({ offset }) => offset)).toEqual([0, 8, 24, 36]);
});
