import type { Metadata } from "next";

export const metadata: Metadata = { title: "Playground" };

export { PlaygroundTab as default } from "@/components/policy/playground/playground-tab";
