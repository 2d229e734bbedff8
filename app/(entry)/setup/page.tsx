import type { Metadata } from "next";
import { redirect } from "next/navigation";
import type { ReactNode } from "react";
import { SetUpLinkNeeded } from "@/components/setup/set-up-link-needed";
import { SetUpScreen } from "@/components/setup/set-up-screen";
import { needsSetup } from "@/lib/server/auth/set-up";
import { getRuntime } from "@/lib/server/start/start-runtime";

export const metadata: Metadata = { title: "Set up" };

export default async function SetUpPage(props: {
  searchParams: Promise<{ token?: string | string[] }>;
}): Promise<ReactNode> {
  const { token } = await props.searchParams;
  const runtime = await getRuntime();
  if (!(await needsSetup(runtime))) redirect("/");
  return typeof token === "string" ? (
    <SetUpScreen token={token} passwords={runtime.settings.passwords} />
  ) : (
    <SetUpLinkNeeded />
  );
}
