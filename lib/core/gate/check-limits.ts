import Big from "big.js";
import { valuesAt } from "@/lib/core/json/pointer";
import type { JsonObject } from "@/lib/core/schema/common";
import type { Limit } from "@/lib/core/schema/policy";
import { describeSeconds } from "@/lib/core/schema/seconds";
import { consequence } from "./check-rules";
import type { Case, Objection } from "./types";

export interface Amount {
  /** Decimal, so that sums are exact; and a magnitude, so that a negative amount never makes room. */
  size: Big;
  isNegative: boolean;
}

/** Undefined unless the path leads to numbers and nothing else. */
export function amountAt(args: JsonObject, path: string): Amount | undefined {
  const values = valuesAt(args, path).map(({ value }) => value);
  if (values.length === 0 || !values.every((value) => typeof value === "number")) return undefined;
  return {
    size: values.reduce((sum, value) => sum.plus(Math.abs(value)), new Big(0)),
    isNegative: values.some((value) => value < 0),
  };
}

const ONE_CALL: Amount = { size: new Big(1), isNegative: false };

/** What a call adds to a limit's total. */
export function amountFor(limit: Limit, args: JsonObject): Amount | undefined {
  return limit.sum ? amountAt(args, limit.sum) : ONE_CALL;
}

export function checkLimits(call: Case): Objection[] {
  return call.tool.limits().flatMap((limit): Objection[] => {
    const reason = (code: string, words: string): Objection["reason"] => ({
      code,
      rule: limit.id,
      message: `The limit “${limit.id}” ${words}`,
    });
    const amount = amountFor(limit, call.args);
    const total = call.history.totals.get(limit.id);
    if (!amount)
      return [{ effect: "DENY_POLICY", reason: reason("limit_error", `needs a number at ${limit.sum}.`) }];
    if (total === undefined)
      return [{ effect: "DENY_POLICY", reason: reason("limit_error", "could not be counted.") }];
    if (amount.isNegative)
      return [consequence(call, limit, reason("limit", "does not cover negative amounts."))];
    const after = amount.size.plus(total);
    if (after.lte(limit.max)) return [];
    const unit = limit.max === 1 ? " call" : " calls";
    const words = `allows ${limit.max}${limit.sum ? "" : unit} per ${describeSeconds(limit.window)}, and this call would make ${after.toFixed()}.`;
    return [consequence(call, limit, reason("limit", words))];
  });
}
