import { connection } from "next/server";
import type { ReactNode } from "react";
import { Logo } from "@/components/shell/logo";
import { OriginNotice } from "@/components/shell/origin-notice";
import { getRuntime } from "@/lib/server/start/start-runtime";

export default async function EntryLayout({ children }: { children: ReactNode }): Promise<ReactNode> {
  await connection();
  const { settings } = await getRuntime();
  return (
    <main className="mx-auto flex min-h-dvh max-w-md flex-col gap-6 px-4 pt-[12dvh] pb-12 has-data-wide:max-w-4xl has-data-wide:pt-[4dvh]">
      <Logo className="justify-center" />
      <OriginNotice publicUrl={settings.url} />
      {children}
    </main>
  );
}
