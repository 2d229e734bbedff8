import type { Metadata } from "next";
import { redirect } from "next/navigation";
import type { ReactNode } from "react";
import { InvitationScreen } from "@/components/auth/invitation-screen";
import { RecoveryScreen } from "@/components/auth/recovery-screen";
import { SpentLink } from "@/components/auth/spent-link";
import { readLink } from "@/lib/server/auth/invitations";
import { isRecoveryToken } from "@/lib/server/auth/recovery";
import { getRuntime } from "@/lib/server/start/start-runtime";

export const metadata: Metadata = { title: "Your account" };

export default async function InvitationPage(props: {
  searchParams: Promise<{ token?: string | string[] }>;
}): Promise<ReactNode> {
  const token = String((await props.searchParams).token ?? "").trim();
  const runtime = await getRuntime();
  const { passwords, oidc } = runtime.settings;
  const isRecovery = isRecoveryToken(token);
  if (!passwords && !isRecovery) redirect("/sign-in");
  const link = await readLink(runtime, token);
  if (!link) return <SpentLink isRecovery={isRecovery} />;
  if (!passwords) return <RecoveryScreen token={token} email={link.email} />;
  return <InvitationScreen token={token} {...link} provider={oidc?.name} />;
}
