import { X } from "lucide-react";
import type { ReactNode } from "react";
import { Button } from "@/components/ui/button";
import { formatMoment } from "@/components/ui/format-time";
import { useHydrated } from "@/components/ui/use-hydrated";
import { QUICK_APPROVAL_SECONDS } from "@/lib/core/limits";
import type { CallsQuery } from "@/lib/core/schema/call";
import type { Filters } from "./filters";
import type { ChangeFilters } from "./use-filters";

const ONLY: Record<NonNullable<CallsQuery["only"]>, string> = {
  unauthorized: "Unauthorized",
  no_outcome: "Redeemed with no outcome",
  sensitive: "With sensitive data",
  data_stopped: "Sensitive data stopped",
  data_released: "Sensitive data released",
  observed: "Let through while observed",
  data_observed: "Sensitive data sent while observed",
  unknown_tool: "Tool not in the policy",
  decided: "Decided by a person",
  approved: "Approved by a person",
  quickly_approved: `Approved within ${QUICK_APPROVAL_SECONDS} s`,
};

const CHIPS: [keyof Filters, (value: string) => ReactNode][] = [
  [
    "session_id",
    (id) => (
      <>
        Session <code className="text-xs">…{id.slice(-8)}</code>
      </>
    ),
  ],
  ["pattern", (pattern) => `Declared as ${pattern}`],
  ["only", (name) => ONLY[name as keyof typeof ONLY]],
  [
    "decision",
    (list) => (list === "REQUIRE_HUMAN_APPROVAL" ? "Needed a person" : list.replaceAll(",", ", ")),
  ],
  ["approved_by", () => "Approved by one reviewer"],
  ["from", (time) => `From ${formatMoment(time)}`],
  ["to", (time) => `Before ${formatMoment(time)}`],
];

/** The filters that come by link and have no control of their own. */
export function FilterChips({ filters, onChange }: { filters: Filters; onChange: ChangeFilters }): ReactNode {
  // The server does not know the reader's time zone.
  if (!useHydrated()) return null;
  return (
    <div className="flex flex-wrap gap-2 empty:hidden">
      {CHIPS.map(([name, describe]) => {
        const value = filters[name];
        return (
          value && (
            <Button key={name} size="small" onClick={() => onChange({ [name]: "" })}>
              <span className="sr-only">Remove filter:</span>
              {describe(value)}
              <X />
            </Button>
          )
        );
      })}
    </div>
  );
}
