import { BYPASS_RESULTS } from "@/components/audit/describe-event";
import type { Filters } from "@/components/inbox/filters";
import { WAITING_TOO } from "@/components/inbox/views";
import { isPattern } from "@/lib/core/policy/tool-patterns";

export type DashboardFilters = Partial<Record<"range" | "agent" | "tool", string>>;

export const NEEDED_PERSON: Filters = { decision: "REQUIRE_HUMAN_APPROVAL" };

/** Figures count calls that still wait, so their lists show them too. */
export function callsHref(...filters: Filters[]): string {
  return `/history?${new URLSearchParams(Object.assign({ status: WAITING_TOO }, ...filters))}`;
}

/** The filter for the calls of one row of figures. */
export function namedBy(field: "agent" | "tool", name: string | null): Filters {
  if (name === null) return { only: "unknown_tool" };
  return { [field === "tool" && isPattern(name) ? "pattern" : field]: name };
}

/** A forged confirmation has no call, so attempts are listed in the audit log. */
export function bypassHref(...filters: (Filters | { result: string })[]): string {
  const attempts = { action: "confirmation.refused", result: BYPASS_RESULTS };
  return `/audit?${new URLSearchParams(Object.assign(attempts, ...filters))}`;
}
