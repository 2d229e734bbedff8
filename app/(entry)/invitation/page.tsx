import type { Metadata } from "next";
import { notFound } from "next/navigation";
import type { ReactNode } from "react";
import { InvitationScreen } from "@/components/auth/invitation-screen";

export const metadata: Metadata = { title: "Invitation" };

export default async function InvitationPage(props: {
  searchParams: Promise<{ token?: string | string[] }>;
}): Promise<ReactNode> {
  const { token } = await props.searchParams;
  if (typeof token !== "string") notFound();
  return <InvitationScreen token={token} />;
}
