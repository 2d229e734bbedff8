import Big from "big.js";

const MONEY_NAME = /(?:^|[^a-z])(?:amount|price|total|cost|fee|balance|subtotal)s?$/;

/** "1,200" and "1,200.50". Digits are grouped and padded, and never rounded. */
export function formatAmount(amount: Big.BigSource): string {
  const [whole = "", fraction] = new Big(amount).toFixed().split(".");
  const grouped = whole.replace(/\B(?=(?:\d{3})+$)/g, ",");
  return fraction ? `${grouped}.${fraction.padEnd(2, "0")}` : grouped;
}

/** Whether a name or a path, such as `items[0].unitPrice`, ends in a word for money. */
export function isMoneyName(name: string): boolean {
  return MONEY_NAME.test(name.replace(/(?<=[a-z])(?=[A-Z])/g, "_").toLowerCase());
}
