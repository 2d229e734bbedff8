import type { Metadata } from "next";

export const metadata: Metadata = { title: "Policy" };

export { ToolsTab as default } from "@/components/policy/tools/tools-tab";
