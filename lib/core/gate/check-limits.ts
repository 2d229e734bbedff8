import Big from "big.js";
import { valuesAt } from "@/lib/core/json/pointer";
import type { JsonObject } from "@/lib/core/schema/common";
import type { Limit } from "@/lib/core/schema/policy";
import { describeSeconds } from "@/lib/core/schema/seconds";
import { consequence } from "./check-rules";
import type { CompiledLimit, CompiledTool } from "./compiled-policy";
import type { Amount, Findings, History, Objection } from "./types";

const ONE_CALL: Amount = { size: "1", isNegative: false };

/** What a call adds to a limit's total. Undefined unless its `sum` leads to numbers and nothing else. */
export function amountFor({ sum }: Pick<Limit, "sum">, args: JsonObject): Amount | undefined {
  if (!sum) return ONE_CALL;
  const values = valuesAt(args, sum).map(({ value }) => value);
  if (values.length === 0 || !values.every((value) => typeof value === "number")) return undefined;
  return {
    size: values.reduce((total, value) => total.plus(Math.abs(value)), new Big(0)).toFixed(),
    isNegative: values.some((value) => value < 0),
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
      return [{ effect: "DENY_POLICY", reason: reason("limit_error", `needs a number at ${limit.sum}.`) }];
    if (total === undefined)
      return [{ effect: "DENY_POLICY", reason: reason("limit_error", "could not be counted.") }];
    if (amount.isNegative)
      return [consequence(tool, limit, reason("limit", "does not cover negative amounts."))];
    const after = new Big(amount.size).plus(total);
    if (after.lte(limit.max)) return [];
    const unit = limit.max === 1 ? " call" : " calls";
    const words = `allows ${limit.max}${limit.sum ? "" : unit} per ${describeSeconds(limit.window)}, and this call would make ${after.toFixed()}.`;
    return [consequence(tool, limit, reason("limit", words))];
  });
}
