"use client";

import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { EmailField, NewPasswordField } from "@/components/auth/credential-fields";
import { EntryCard } from "@/components/auth/entry-card";
import { signInWithPassword, signInWithProvider } from "@/components/auth/sign-in";
import { api } from "@/components/data/api";
import { ButtonLink } from "@/components/ui/button";
import { Input } from "@/components/ui/controls";
import { Field } from "@/components/ui/field";
import { Form, SubmitButton } from "@/components/ui/form";
import { ErrorNotice } from "@/components/ui/notice";
import type { SetUp } from "@/lib/core/schema/person";
import { StarterForm, StarterKey, useStarter } from "./starter";

async function createAdmin(body: SetUp): Promise<void> {
  await api("/setup", { method: "POST", body, anonymous: true });
  const { email, password } = body;
  await (password ? signInWithPassword({ email, password }) : signInWithProvider("/"));
}

export function SetUpScreen({ token, passwords }: { token: string; passwords: boolean }): ReactNode {
  const admin = useMutation({ mutationFn: createAdmin });
  const starter = useStarter();

  if (starter.data) {
    return (
      <EntryCard
        step="Step 3 of 3"
        title="Copy your app key"
        description="Your application uses it to open sessions and submit calls."
      >
        <StarterKey created={starter.data} />
        <ButtonLink href="/" replace variant="primary">
          Go to the inbox
        </ButtonLink>
      </EntryCard>
    );
  }
  if (admin.isSuccess && passwords) {
    return (
      <EntryCard
        step="Step 2 of 3"
        title="Start with a policy"
        description="It says which tools an agent may call. Until there is one, every call is denied."
      >
        <StarterForm starter={starter} />
        <ButtonLink href="/" replace variant="ghost" className="-mt-3">
          Skip for now
        </ButtonLink>
      </EntryCard>
    );
  }
  return (
    <EntryCard
      step={passwords ? "Step 1 of 3" : undefined}
      title="Create the first admin"
      description="This account manages the policy, keys and people."
    >
      <Form<Omit<SetUp, "token">> onSubmit={(values) => admin.mutate({ ...values, token })}>
        <Field label="Name">
          <Input name="name" autoComplete="name" required />
        </Field>
        <EmailField />
        {passwords && <NewPasswordField />}
        <ErrorNotice error={admin.error} />
        <SubmitButton busy={admin.isPending}>Create admin</SubmitButton>
      </Form>
    </EntryCard>
  );
}
