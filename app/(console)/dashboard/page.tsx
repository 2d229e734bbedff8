import type { Metadata } from "next";
import type { ReactNode } from "react";
import { DashboardScreen } from "@/components/dashboard/dashboard-screen";
import type { DashboardFilters } from "@/components/dashboard/links";
import type { SearchParams } from "@/components/inbox/filters";
import { StatsQuery } from "@/lib/core/schema/stats";

export const metadata: Metadata = { title: "Dashboard" };

export default async function DashboardPage(props: {
  searchParams: Promise<SearchParams>;
}): Promise<ReactNode> {
  const params = await props.searchParams;
  const filters: DashboardFilters = {};
  for (const name of ["range", "agent", "tool"] as const) {
    const text = [params[name]].flat()[0]?.trim();
    const value = text && StatsQuery.shape[name].safeParse(text).data;
    if (value) filters[name] = value;
  }
  return <DashboardScreen filters={filters} />;
}
