import type { Metadata } from "next";

export const metadata: Metadata = { title: "Suggestions" };

export { SuggestionsTab as default } from "@/components/policy/suggestions/suggestions-tab";
