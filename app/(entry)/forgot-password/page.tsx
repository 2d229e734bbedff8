import type { Metadata } from "next";
import { redirect } from "next/navigation";
import type { ReactNode } from "react";
import { EntryCard } from "@/components/auth/entry-card";
import { ButtonLink } from "@/components/ui/button";
import { CopyBlock } from "@/components/ui/copy-block";
import { getRuntime } from "@/lib/server/start/start-runtime";

export const metadata: Metadata = { title: "Forgot your password?" };

export default async function ForgotPasswordPage(): Promise<ReactNode> {
  const { passwords, oidc } = (await getRuntime()).settings;
  if (!passwords) redirect("/sign-in");
  return (
    <EntryCard
      title="Forgot your password?"
      description="Countersign sends no mail, so a new password starts with an admin."
    >
      <p>
        Ask an admin to open <b>People</b> and choose <b>Reset sign-in</b> beside your name. They get a link
        to pass on to you, where you choose a new password.
        {oidc && ` You can also sign in with ${oidc.name}.`}
      </p>
      <div className="flex flex-col gap-2">
        <p className="text-muted">If you are the only admin, this command prints such a link.</p>
        <CopyBlock label="On the server" text="countersign admin recover YOUR_EMAIL" />
      </div>
      <ButtonLink href="/sign-in">Back to sign-in</ButtonLink>
    </EntryCard>
  );
}
