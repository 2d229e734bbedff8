import type { Metadata } from "next";

export const metadata: Metadata = { title: "Account" };

export { AccountScreen as default } from "@/components/account/account-screen";
