import type { Metadata } from "next";

export const metadata: Metadata = { title: "Inbox" };

export { InboxScreen as default } from "@/components/inbox/inbox-screen";
