import type { Metadata } from "next";

export const metadata: Metadata = { title: "Remembered" };

export { GrantsScreen as default } from "@/components/grants/grants-screen";
