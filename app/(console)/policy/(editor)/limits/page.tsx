import type { Metadata } from "next";

export const metadata: Metadata = { title: "Limits" };

export { LimitsTab as default } from "@/components/policy/rules/limits-tab";
