import { z } from "zod";
import { Label, Timestamp } from "./common";

export const StatsQuery = z.object({
  range: z
    .string()
    .trim()
    .toLowerCase()
    .pipe(z.enum(["24h", "7d", "30d"]))
    .default("24h"),
  agent: Label.optional(),
  tool: Label.optional(),
});
export type StatsQuery = z.infer<typeof StatsQuery>;

const Count = z.number().int();

export const Approvals = z.object({ approvals: Count, quick_approvals: Count, high_risk_approvals: Count });
export type Approvals = z.infer<typeof Approvals>;

export const Figures = Approvals.extend({
  /** The sum of `allowed`, `needed_person`, `denied_by_gate` and `observed`. */
  calls: Count,
  allowed: Count,
  needed_person: Count,
  denied_by_gate: Count,
  /** Calls that were not gated. The next three say what the gate would have done with them. */
  observed: Count,
  would_allow: Count,
  would_ask: Count,
  would_deny: Count,
  denied_by_person: Count,
  unauthorized: Count,
  redemption_attempts: Count,
  bypass_attempts: Count,
  forged: Count,
  replayed: Count,
  mismatched: Count,
  bytes_stopped: Count,
  bytes_released: Count,
  /** Sensitive data that left in observed calls. */
  bytes_observed: Count,
  redeemed: Count,
  no_outcome: Count,
  /** Calls that people approved or denied. */
  decided: Count,
  /** Estimated from the histogram. Null if nothing was decided. */
  median_seconds: z.number().nullable(),
  p90_seconds: z.number().nullable(),
});
export type Figures = z.infer<typeof Figures>;

const Period = z.object({ from: Timestamp, to: Timestamp });
export type Period = z.infer<typeof Period>;

/** `name` is null for a tool that is not in the policy, and for a forged confirmation's agent and tool. */
const NamedFigures = Figures.extend({ name: z.string().nullable() });
export type NamedFigures = z.infer<typeof NamedFigures>;

export const Stats = Period.extend({
  totals: Figures,
  series: z.array(Figures.extend(Period.shape)),
  agents: z.array(NamedFigures),
  tools: z.array(NamedFigures),
  reviewers: z.array(Approvals.extend({ id: z.string(), name: z.string(), email: z.string() })),
  /** Each bucket starts where the one before it ends. The last has no end. */
  decision_times: z.array(z.object({ up_to_seconds: Count.nullable(), calls: Count })),
  /** Every agent and tool that has been counted, whatever the filters. */
  names: z.object({ agent: z.array(z.string()), tool: z.array(z.string()) }),
});
export type Stats = z.infer<typeof Stats>;
