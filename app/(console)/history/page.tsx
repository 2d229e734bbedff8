import type { Metadata } from "next";
import type { ReactNode } from "react";
import { HistoryScreen } from "@/components/inbox/calls-screen";
import { historyFilters, type SearchParams } from "@/components/inbox/filters";

export const metadata: Metadata = { title: "History" };

export default async function HistoryPage(props: {
  searchParams: Promise<SearchParams>;
}): Promise<ReactNode> {
  return <HistoryScreen filters={historyFilters(await props.searchParams)} />;
}
