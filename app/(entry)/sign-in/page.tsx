import type { Metadata } from "next";
import { headers } from "next/headers";
import { redirect } from "next/navigation";
import type { ReactNode } from "react";
import { returnPath } from "@/components/auth/return-path";
import { SignInScreen } from "@/components/auth/sign-in-screen";
import { SetUpLinkNeeded } from "@/components/setup/set-up-link-needed";
import { personFromCookies } from "@/lib/auth/person-from-cookies";
import { needsSetup } from "@/lib/auth/set-up";
import { getRuntime } from "@/lib/runtime";

export const metadata: Metadata = { title: "Sign in" };

export default async function SignInPage(props: {
  searchParams: Promise<{ callbackUrl?: string | string[] }>;
}): Promise<ReactNode> {
  const returnTo = returnPath((await props.searchParams).callbackUrl);
  const runtime = await getRuntime();
  if (await personFromCookies(runtime, (await headers()).get("cookie") ?? undefined)) redirect(returnTo);
  return (await needsSetup(runtime)) ? <SetUpLinkNeeded /> : <SignInScreen returnTo={returnTo} />;
}
