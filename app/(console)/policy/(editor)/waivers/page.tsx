import type { Metadata } from "next";

export const metadata: Metadata = { title: "Waivers" };

export { WaiversTab as default } from "@/components/policy/rules/waivers-tab";
