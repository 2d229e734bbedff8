import type { Metadata } from "next";

export const metadata: Metadata = { title: "After a restore" };

export { RestoreScreen as default } from "@/components/kill-switch/restore-screen";
