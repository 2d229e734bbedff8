import { formatAmount } from "@/lib/core/schema/amount";
import { counted } from "@/lib/core/schema/counted";
import { type Limit, Spenders } from "@/lib/core/schema/policy";
import { describeSeconds } from "@/lib/core/schema/seconds";

export const LIMIT_SCOPES: Record<Spenders | "argument", string> = {
  principal: "For each principal",
  tenant: "For each tenant",
  agent: "For each agent",
  session: "For each session",
  all: "For everyone together",
  argument: "For each value of an argument",
};

export function scopeOf(per: Limit["per"] = "principal"): keyof typeof LIMIT_SCOPES {
  return Spenders.safeParse(per).data ?? "argument";
}

/** As in "3 calls per day, for each value of order_id". */
export function describeAllowance({ max, sum, window, per }: Limit): string {
  const amount = formatAmount(max);
  const scope = scopeOf(per);
  const whose =
    scope === "argument" ? `for each value of ${per?.slice(1)}` : LIMIT_SCOPES[scope].toLowerCase();
  return `${sum ? `${amount} in ${sum.slice(1)}` : counted(max, "call")} per ${describeSeconds(window)}, ${whose}`;
}
