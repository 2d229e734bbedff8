import type { Metadata } from "next";

export const metadata: Metadata = { title: "Allowlist" };

export { AllowlistScreen as default } from "@/components/allowlist/allowlist-screen";
