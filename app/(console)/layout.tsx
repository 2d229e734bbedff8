import { headers } from "next/headers";
import { redirect } from "next/navigation";
import type { ReactNode } from "react";
import { REQUESTED_PATH_HEADER, signInPath } from "@/components/auth/return-path";
import { Shell } from "@/components/shell/shell";
import { presentPerson } from "@/lib/server/actors/standing";
import { personFromCookies } from "@/lib/server/auth/person-from-cookies";
import { observedFor } from "@/lib/server/calls/own-agents";
import { getRuntime } from "@/lib/server/start/start-runtime";

export default async function ConsoleLayout({ children }: { children: ReactNode }): Promise<ReactNode> {
  const request = await headers();
  const runtime = await getRuntime();
  const person = await personFromCookies(runtime, request.get("cookie") ?? undefined);
  if (!person) redirect(signInPath(request.get(REQUESTED_PATH_HEADER) ?? "/"));
  const viewer = { person: presentPerson(person), publicUrl: runtime.settings.url };
  return (
    <Shell viewer={viewer} observed={await observedFor(runtime, person)}>
      {children}
    </Shell>
  );
}
