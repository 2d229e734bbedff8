import type { Metadata } from "next";

export const metadata: Metadata = { title: "Notifications" };

export { NotificationsScreen as default } from "@/components/notifications/notifications-screen";
