import type { Metadata } from "next";

export const metadata: Metadata = { title: "Data protection" };

export { DataProtectionScreen as default } from "@/components/data-protection/data-protection-screen";
