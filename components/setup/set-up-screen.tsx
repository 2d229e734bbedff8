"use client";

import type { ReactNode } from "react";
import { EmailField, NewPasswordField } from "@/components/auth/credential-fields";
import { EntryCard } from "@/components/auth/entry-card";
import { signInWithPassword, signInWithProvider } from "@/components/auth/sign-in";
import { api } from "@/components/data/api";
import { useAct } from "@/components/data/use-change";
import { ButtonLink } from "@/components/ui/button";
import { Input } from "@/components/ui/controls";
import { Field } from "@/components/ui/field";
import { Form, SubmitButton } from "@/components/ui/form";
import { ErrorNotice } from "@/components/ui/notice";
import type { SetUp } from "@/lib/core/schema/person";
import { MainAction } from "./main-action";
import { StarterForm, StarterKey, useStarter } from "./starter";

async function createAdmin(body: SetUp): Promise<void> {
  await api("/setup", { method: "POST", body, anonymous: true });
  const { email, password } = body;
  await (password ? signInWithPassword({ email, password }) : signInWithProvider("/"));
}

export function SetUpScreen({ token, passwords }: { token: string; passwords: boolean }): ReactNode {
  const admin = useAct({ mutationFn: createAdmin });
  const starter = useStarter();

  if (starter.data) {
    return (
      <EntryCard
        step="Step 3 of 3"
        title="Copy your app key"
        description="Your application uses it to open sessions and submit calls."
      >
        <StarterKey created={starter.data} />
        <MainAction>
          <ButtonLink href="/" replace variant="primary">
            Go to the inbox
          </ButtonLink>
        </MainAction>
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
        <ButtonLink href="/" replace variant="ghost" className="-mt-2">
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
        <MainAction>
          <SubmitButton busy={admin.isPending}>Create admin</SubmitButton>
        </MainAction>
      </Form>
    </EntryCard>
  );
}
