import type { Metadata } from "next";
import { notFound, redirect } from "next/navigation";
import type { ReactNode } from "react";
import { InvitationScreen } from "@/components/auth/invitation-screen";
import { RecoveryScreen } from "@/components/auth/recovery-screen";
import { isRecoveryToken } from "@/lib/server/auth/recovery";
import { getRuntime } from "@/lib/server/start/start-runtime";

export const metadata: Metadata = { title: "Invitation" };

export default async function InvitationPage(props: {
  searchParams: Promise<{ token?: string | string[] }>;
}): Promise<ReactNode> {
  const { token } = await props.searchParams;
  if (typeof token !== "string") notFound();
  const { passwords, oidc } = (await getRuntime()).settings;
  if (passwords) return <InvitationScreen token={token} provider={oidc?.name} />;
  if (!isRecoveryToken(token)) redirect("/sign-in");
  return <RecoveryScreen token={token} />;
}
