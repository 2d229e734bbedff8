import type { Metadata } from "next";

export const metadata: Metadata = { title: "Keys" };

export { KeysScreen as default } from "@/components/keys/keys-screen";
