import * as fc from "fast-check";
import { expect, test } from "vitest";
import { formatAmount, isMoneyName } from "./amount";

test("an amount reads as money", () => {
  expect([1200.5, 1200, -1234567.125, 0.1, 1e-7].map((amount) => formatAmount(amount))).toEqual([
    "1,200.50",
    "1,200",
    "-1,234,567.125",
    "0.10",
    "0.0000001",
  ]);
  expect(["/amount", "items[0].unitPrice", "coffee", "order_id"].map(isMoneyName)).toEqual([
    true,
    true,
    false,
    false,
  ]);
});

test("no amount is rounded", async () => {
  await fc.assert(
    fc.property(
      fc.double({ noNaN: true, noDefaultInfinity: true }),
      (amount) => Number(formatAmount(amount).replaceAll(",", "")) === amount,
    ),
    { seed: 1 },
  );
});
