import type { Metadata } from "next";

export const metadata: Metadata = { title: "Policy versions" };

export { VersionsTab as default } from "@/components/policy/versions/versions-tab";
