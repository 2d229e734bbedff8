import type { Metadata } from "next";

export const metadata: Metadata = { title: "Retention" };

export { RetentionScreen as default } from "@/components/retention/retention-screen";
