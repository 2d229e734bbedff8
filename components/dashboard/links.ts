import type { Filters } from "@/components/inbox/filters";
import { useViewer } from "@/components/shell/viewer";

export type DashboardFilters = Partial<Record<"range" | "agent" | "tool", string>>;

export const NEEDED_PERSON: Filters = { decision: "REQUIRE_HUMAN_APPROVAL" };

export function callsHref(...filters: Filters[]): string {
  return `/history?${new URLSearchParams(Object.assign({}, ...filters))}`;
}

/** A forged confirmation has no call, so attempts are listed in the audit log. */
export function bypassHref({ from = "", to = "" }: Filters): string {
  return `/audit?${new URLSearchParams({ action: "confirmation.refused", from, to })}`;
}

export function useCanReadAudit(): boolean {
  return useViewer().person.role !== "reviewer";
}
