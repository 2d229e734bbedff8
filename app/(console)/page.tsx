import type { Metadata } from "next";
import type { ReactNode } from "react";
import { CallsScreen } from "@/components/inbox/calls-screen";
import { inboxFilters, type SearchParams } from "@/components/inbox/filters";

export const metadata: Metadata = { title: "Inbox" };

export default async function InboxPage(props: { searchParams: Promise<SearchParams> }): Promise<ReactNode> {
  return <CallsScreen view="inbox" filters={inboxFilters(await props.searchParams)} />;
}
