"use client";

import type { ReactNode } from "react";
import { api } from "@/components/data/api";
import { useAct } from "@/components/data/use-change";
import { Form, SubmitButton } from "@/components/ui/form";
import { ErrorNotice } from "@/components/ui/notice";
import type { AcceptInvitation, Person } from "@/lib/core/schema/person";
import { NewPasswordField } from "./credential-fields";
import { EntryCard } from "./entry-card";
import { ProviderButton } from "./provider-button";
import { signInWithPassword } from "./sign-in";

async function acceptInvitation(body: AcceptInvitation): Promise<void> {
  const { email } = await api<Person>("/invitations/accept", { method: "POST", body, anonymous: true });
  await signInWithPassword({ email, password: body.password });
}

interface InvitationScreenProps {
  token: string;
  email: string;
  wasReset: boolean;
  /** Its name, if there is single sign-on. */
  provider?: string;
}

export function InvitationScreen({ token, email, wasReset, provider }: InvitationScreenProps): ReactNode {
  const accept = useAct({ mutationFn: acceptInvitation, onSuccess: () => location.replace("/") });
  return (
    <EntryCard
      title={wasReset ? "Choose a new password" : "Accept your invitation"}
      description={
        <>
          {wasReset ? "The sign-in of " : "You are invited as "}
          <b className="font-medium text-ink wrap-anywhere">{email}</b>
          {wasReset ? " was reset." : "."}
        </>
      }
    >
      {provider && <ProviderButton name={provider} returnTo="/" divided />}
      <Form<{ password: string }> onSubmit={({ password }) => accept.mutate({ token, password })}>
        {/* A password manager files the new password under this name. */}
        <input type="email" autoComplete="username" value={email} readOnly hidden />
        <NewPasswordField label={wasReset ? "New password" : "Choose a password"} />
        <ErrorNotice error={accept.error} />
        <SubmitButton
          variant={provider ? "secondary" : "primary"}
          busy={accept.isPending || accept.isSuccess}
        >
          {wasReset ? "Save and sign in" : "Join"}
        </SubmitButton>
      </Form>
    </EntryCard>
  );
}
