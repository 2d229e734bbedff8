import type { Metadata } from "next";
import type { ReactNode } from "react";
import { CallsScreen } from "@/components/inbox/calls-screen";
import { historyFilters, type SearchParams } from "@/components/inbox/filters";

export const metadata: Metadata = { title: "History" };

export default async function HistoryPage(props: {
  searchParams: Promise<SearchParams>;
}): Promise<ReactNode> {
  return <CallsScreen view="history" filters={historyFilters(await props.searchParams)} />;
}
