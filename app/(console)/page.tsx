import type { Metadata } from "next";
import type { ReactNode } from "react";
import { InboxScreen } from "@/components/inbox/calls-screen";
import { inboxFilters, type SearchParams } from "@/components/inbox/filters";

export const metadata: Metadata = { title: "Inbox" };

export default async function InboxPage(props: { searchParams: Promise<SearchParams> }): Promise<ReactNode> {
  return <InboxScreen filters={inboxFilters(await props.searchParams)} />;
}
