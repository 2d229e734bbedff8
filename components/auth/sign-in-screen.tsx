"use client";

import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Input } from "@/components/ui/controls";
import { Field } from "@/components/ui/field";
import { Form, SubmitButton } from "@/components/ui/form";
import { ErrorNotice } from "@/components/ui/notice";
import { EmailField } from "./credential-fields";
import { EntryCard } from "./entry-card";
import { type Credentials, signInWithPassword } from "./sign-in";

export function SignInScreen({ returnTo }: { returnTo: string }): ReactNode {
  const signIn = useMutation({ mutationFn: signInWithPassword, onSuccess: () => location.replace(returnTo) });
  return (
    <EntryCard title="Sign in" description="Review what your agents are about to do.">
      <Form<Credentials> onSubmit={(credentials) => signIn.mutate(credentials)}>
        <EmailField />
        <Field label="Password">
          <Input name="password" type="password" autoComplete="current-password" required />
        </Field>
        <ErrorNotice error={signIn.error} />
        <SubmitButton busy={signIn.isPending || signIn.isSuccess}>Sign in</SubmitButton>
      </Form>
    </EntryCard>
  );
}
