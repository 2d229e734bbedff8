import type { Metadata } from "next";

export const metadata: Metadata = { title: "Sessions" };

export { SessionsScreen as default } from "@/components/sessions/sessions-screen";
