import type { Metadata } from "next";

export const metadata: Metadata = { title: "Rules" };

export { RulesTab as default } from "@/components/policy/rules/rules-tab";
