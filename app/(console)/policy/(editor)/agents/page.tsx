import type { Metadata } from "next";

export const metadata: Metadata = { title: "Agents" };

export { AgentsTab as default } from "@/components/policy/agents/agents-tab";
