import type { Metadata } from "next";

export const metadata: Metadata = { title: "Audit log" };

export { AuditScreen as default } from "@/components/audit/audit-screen";
