import Big from "big.js";
import { digitsOf, isNumeric, scalarText } from "@/lib/core/json/exact-json";
import { valuesAt } from "@/lib/core/json/pointer";
import { formatAmount } from "@/lib/core/schema/amount";
import type { JsonObject } from "@/lib/core/schema/common";
import type { Limit } from "@/lib/core/schema/policy";
import { describeSeconds } from "@/lib/core/schema/seconds";
import { consequence } from "./check-rules";
import type { CompiledLimit, CompiledTool } from "./compiled-policy";
import { folded } from "./folded";
import type { Amount, Findings, History, Objection } from "./types";

const ONE_CALL: Amount = { size: "1", isNegative: false };

export function isByArgument({ per }: Pick<Limit, "per">): boolean {
  return per?.startsWith("/") ?? false;
}

/** What a call adds to a limit's total. Undefined if it lacks an argument that the limit needs. */
export function amountFor(limit: Pick<Limit, "sum" | "per">, args: JsonObject): Amount | undefined {
  const amount = sizeAt(limit.sum, args);
  if (!amount || !limit.per || !isByArgument(limit)) return amount;
  const value = valuesAt(args, limit.per)[0]?.value;
  const digits = digitsOf(value);
  return typeof value === "string" || typeof value === "number"
    ? { ...amount, value: folded(String(digits ? new Big(digits) : value)) }
    : undefined;
}

/** Undefined unless the path leads to numbers and nothing else. */
function sizeAt(sum: string | undefined, args: JsonObject): Amount | undefined {
  if (!sum) return ONE_CALL;
  const values = valuesAt(args, sum).map(({ value }) => value);
  if (values.length === 0 || !values.every(isNumeric)) return undefined;
  const numbers = values.map((value) => new Big(scalarText(value)));
  return {
    size: numbers.reduce((total, number) => total.plus(number.abs()), new Big(0)).toFixed(),
    isNegative: numbers.some((number) => number.lt(0)),
  };
}

export function amountsOf(limits: CompiledLimit[], args: JsonObject): Findings["amounts"] {
  const amounts: Findings["amounts"] = new Map();
  for (const limit of limits) {
    const amount = amountFor(limit, args);
    if (amount) amounts.set(limit.counter, amount);
  }
  return amounts;
}

function argumentsOf(limit: Limit): string {
  const needed = [
    limit.sum && `a number at ${limit.sum}`,
    isByArgument(limit) && `one text or number at ${limit.per}`,
  ];
  return needed.filter(Boolean).join(" and ");
}

export function checkLimits(
  tool: CompiledTool,
  amounts: Findings["amounts"],
  counts: History["counts"],
): Objection[] {
  return tool.limits().flatMap((limit): Objection[] => {
    const reason = (code: string, words: string): Objection["reason"] => ({
      code,
      rule: limit.id,
      message: `The limit “${limit.id}” ${words}`,
    });
    const amount = amounts.get(limit.counter);
    const total = counts?.[limit.counter];
    if (!amount)
      return [{ effect: "DENY_POLICY", reason: reason("limit_error", `needs ${argumentsOf(limit)}.`) }];
    if (total === undefined)
      return [{ effect: "DENY_POLICY", reason: reason("limit_error", "could not be counted.") }];
    if (amount.isNegative)
      return [consequence(tool, limit, reason("limit", "does not cover negative amounts."))];
    const after = new Big(amount.size).plus(total);
    if (after.lte(limit.max)) return [];
    const unit = limit.max === 1 ? " call" : " calls";
    const words = `allows ${formatAmount(limit.max)}${limit.sum ? "" : unit} per ${describeSeconds(limit.window)}${isByArgument(limit) ? ` for each ${limit.per}` : ""}, and this call would make ${formatAmount(after)}.`;
    return [consequence(tool, limit, reason("limit", words))];
  });
}
