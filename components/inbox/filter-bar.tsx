import { useQuery } from "@tanstack/react-query";
import { clsx } from "clsx";
import { SlidersHorizontal } from "lucide-react";
import { type ReactNode, useState } from "react";
import { WOULD_LABELS } from "@/components/calls/describe-would";
import { api } from "@/components/data/api";
import { useLiveList } from "@/components/data/queries";
import { Button } from "@/components/ui/button";
import { Select } from "@/components/ui/controls";
import type { CallNames, ListedCall } from "@/lib/core/schema/call";
import { FilterChips } from "./filter-chips";
import type { Filters } from "./filters";
import { SearchBox } from "./search-box";
import type { ChangeFilters } from "./use-filters";
import type { View } from "./views";

const RISKS = { "": "Any risk", high: "High risk", medium: "Medium risk", low: "Low risk" };

const WIDTHS: Filters = { sort: "max-sm:last:even:col-span-full lg:w-36", would: "lg:w-44" };

/** The choices that a phone keeps behind one button. */
const FOLDED = ["status", "would", "risk", "agent", "tool", "sort"] as const;

interface FilterBarProps {
  view: View;
  filters: Filters;
  onChange: ChangeFilters;
}

export function FilterBar({ view, filters, onChange }: FilterBarProps): ReactNode {
  const recent = useLiveList<ListedCall>("calls", "/calls", { status: view.status }).data ?? [];
  // Not read again for each change to a call: the newest calls bring any name that is new.
  const { data: known } = useQuery({
    queryKey: ["call names"],
    queryFn: () => api<CallNames>("/calls/names"),
  });
  const [isUnfolded, setUnfolded] = useState(false);
  const chosen = FOLDED.filter((name) => filters[name]).length;
  const hasObserved =
    filters.would || (view.statuses && known?.observed) || recent.some((call) => call.would);

  function namesOf(field: "agent" | "tool"): [string, string][] {
    const names = [
      ...new Set([...(known?.[`${field}s`] ?? []), ...recent.map((call) => call[field])]),
    ].sort();
    return [["", `Any ${field}`], ...names.map((name): [string, string] => [name, name])];
  }

  function choice(name: (typeof FOLDED)[number], label: string, options: [string, string][]): ReactNode {
    const value = filters[name] ?? "";
    return (
      <Select
        aria-label={label}
        className={WIDTHS[name] ?? "lg:w-32"}
        value={value}
        onChange={({ target }) => onChange({ [name]: target.value })}
      >
        {options.map(([option, text]) => (
          <option key={option} value={option}>
            {text}
          </option>
        ))}
        {!options.some(([option]) => option === value) && <option>{value}</option>}
      </Select>
    );
  }

  return (
    <search className="flex flex-col gap-2">
      <div
        className={clsx(
          "grid grid-cols-2 gap-2 sm:grid-cols-4 lg:flex",
          hasObserved && "lg:flex-wrap lg:*:first:basis-full",
          !isUnfolded && "max-sm:*:not-first:hidden",
        )}
      >
        <div className="col-span-full flex gap-2 lg:flex-1">
          <SearchBox
            value={filters.q ?? ""}
            onSearch={(q) => onChange({ q }, filters.q && q ? "replace" : "push")}
          />
          <Button
            repeats
            className="sm:hidden"
            aria-expanded={isUnfolded}
            onClick={() => setUnfolded(!isUnfolded)}
          >
            <SlidersHorizontal />
            {chosen > 0 ? `Filters (${chosen})` : "Filters"}
          </Button>
        </div>
        {view.statuses && choice("status", "Status", Object.entries(view.statuses))}
        {hasObserved &&
          choice("would", "Observed calls", [["", "Gated or not"], ...Object.entries(WOULD_LABELS)])}
        {choice("risk", "Risk", Object.entries(RISKS))}
        {choice("agent", "Agent", namesOf("agent"))}
        {choice("tool", "Tool", namesOf("tool"))}
        {choice("sort", "Sort", Object.entries(view.sorts))}
      </div>
      <FilterChips filters={filters} onChange={onChange} />
    </search>
  );
}
