"use client";

import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { api } from "@/components/data/api";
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

export function InvitationScreen({ token, provider }: { token: string; provider?: string }): ReactNode {
  const accept = useMutation({ mutationFn: acceptInvitation, onSuccess: () => location.replace("/") });
  return (
    <EntryCard
      title="Accept your invitation"
      description={
        provider ? "Use single sign-on, or choose a password." : "Choose a password to finish your account."
      }
    >
      {provider && <ProviderButton name={provider} returnTo="/" divided />}
      <Form<{ password: string }> onSubmit={({ password }) => accept.mutate({ token, password })}>
        <NewPasswordField />
        <ErrorNotice error={accept.error} />
        <SubmitButton
          variant={provider ? "secondary" : "primary"}
          busy={accept.isPending || accept.isSuccess}
        >
          Join
        </SubmitButton>
      </Form>
    </EntryCard>
  );
}
