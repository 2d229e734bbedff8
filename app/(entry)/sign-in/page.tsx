import type { Metadata } from "next";
import { headers } from "next/headers";
import { redirect } from "next/navigation";
import type { ReactNode } from "react";
import { returnPath } from "@/components/auth/return-path";
import { SignInScreen } from "@/components/auth/sign-in-screen";
import { SetUpLinkNeeded } from "@/components/setup/set-up-link-needed";
import { personFromCookies } from "@/lib/server/auth/person-from-cookies";
import { needsSetup } from "@/lib/server/auth/set-up";
import { getRuntime } from "@/lib/server/start/start-runtime";

export const metadata: Metadata = { title: "Sign in" };

export default async function SignInPage(props: {
  searchParams: Promise<{ callbackUrl?: string | string[]; error?: string | string[] }>;
}): Promise<ReactNode> {
  const { callbackUrl, error } = await props.searchParams;
  const runtime = await getRuntime();
  const { url, passwords, oidc } = runtime.settings;
  // next-auth sends the page back as a whole address.
  const isOurs = typeof callbackUrl === "string" && callbackUrl.startsWith(`${url}/`);
  const returnTo = returnPath(isOurs ? callbackUrl.slice(url.length) : callbackUrl);
  if (await personFromCookies(runtime, (await headers()).get("cookie") ?? undefined)) redirect(returnTo);
  if (await needsSetup(runtime)) return <SetUpLinkNeeded />;
  return (
    <SignInScreen
      returnTo={returnTo}
      passwords={passwords}
      provider={oidc?.name}
      refusal={error?.toString()}
    />
  );
}
