"use client";

import { useQuery } from "@tanstack/react-query";
import { ChartColumn } from "lucide-react";
import type { ReactNode } from "react";
import { api } from "@/components/data/api";
import { useFilters } from "@/components/inbox/use-filters";
import { Card, Section } from "@/components/ui/card";
import { Select } from "@/components/ui/controls";
import { EmptyState } from "@/components/ui/empty-state";
import { Loaded } from "@/components/ui/loaded";
import { ErrorNotice } from "@/components/ui/notice";
import { Page } from "@/components/ui/page";
import { TabLinks } from "@/components/ui/tabs";
import type { Stats } from "@/lib/core/schema/stats";
import { Charts } from "./charts";
import type { DashboardFilters } from "./links";
import { Observed } from "./observed";
import { Breakdown, Reviewers } from "./tables";
import { Tiles } from "./tiles";

const RANGES = { "24h": "24 hours", "7d": "7 days", "30d": "30 days" };
/** On a timer, since allowed calls announce nothing. */
const REFRESH_MS = 15_000;

function Figures({
  stats,
  filters: { range: _, ...names },
}: {
  stats: Stats;
  filters: DashboardFilters;
}): ReactNode {
  if (stats.agents.length === 0) {
    return (
      <Card>
        <EmptyState icon={ChartColumn} title="No calls in this period">
          Figures appear as soon as an agent submits a call. Try a longer range or fewer filters.
        </EmptyState>
      </Card>
    );
  }
  const scope = { ...names, from: stats.from, to: stats.to };
  const enforced = (
    <div className="flex flex-col gap-3">
      <Tiles totals={stats.totals} scope={scope} />
      <Charts stats={stats} scope={scope} />
    </div>
  );
  return (
    <>
      {stats.totals.observed > 0 ? (
        <>
          <Observed stats={stats} scope={scope} />
          <Section title="What the gate did">{enforced}</Section>
        </>
      ) : (
        enforced
      )}
      <Breakdown field="agent" rows={stats.agents} scope={scope} />
      <Breakdown field="tool" rows={stats.tools} scope={scope} />
      {stats.reviewers.length > 0 && <Reviewers rows={stats.reviewers} scope={scope} />}
    </>
  );
}

export function DashboardScreen(props: { filters: DashboardFilters }): ReactNode {
  const [filters, changeFilters] = useFilters(props.filters);
  const path = `/stats?${new URLSearchParams(filters)}`;
  const query = useQuery({
    queryKey: ["stats", path],
    queryFn: () => api<Stats>(path),
    refetchInterval: REFRESH_MS,
    staleTime: 0,
  });
  const tabs = Object.entries(RANGES).map(([range, label]) => ({
    label,
    href: `/dashboard?${new URLSearchParams({ ...filters, range })}`,
    current: range === (props.filters.range ?? "24h"),
  }));
  return (
    <Page title="Dashboard" description="What agents tried, what was stopped, and how people decided.">
      <search className="grid grid-cols-2 items-center gap-2 sm:flex">
        <div className="col-span-full mr-auto">
          <TabLinks label="Range" tabs={tabs} />
        </div>
        {(["agent", "tool"] as const).map((field) => (
          <Select
            key={field}
            aria-label={field === "agent" ? "Agent" : "Tool"}
            className="sm:w-40"
            value={filters[field] ?? ""}
            onChange={({ target }) => changeFilters({ [field]: target.value })}
          >
            <option value="">Any {field}</option>
            {[...new Set([...(query.data?.names[field] ?? []), filters[field]])].map(
              (name) =>
                name && (
                  <option key={name} value={name}>
                    {name}
                  </option>
                ),
            )}
          </Select>
        ))}
      </search>
      {query.data && query.error && <ErrorNotice error={query.error} />}
      <Loaded query={query}>{(stats) => <Figures stats={stats} filters={filters} />}</Loaded>
    </Page>
  );
}
