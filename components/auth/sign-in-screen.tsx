"use client";

import Link from "next/link";
import type { ReactNode } from "react";
import { useAct } from "@/components/data/use-change";
import { Input } from "@/components/ui/controls";
import { Field } from "@/components/ui/field";
import { Form, SubmitButton } from "@/components/ui/form";
import { ErrorNotice } from "@/components/ui/notice";
import { EmailField } from "./credential-fields";
import { EntryCard } from "./entry-card";
import { PasskeyButton } from "./passkey-button";
import { ProviderButton } from "./provider-button";
import { type Credentials, explainRefusal, signInWithPassword } from "./sign-in";

interface SignInScreenProps {
  returnTo: string;
  passwords: boolean;
  /** Its name, if there is single sign-on. */
  provider?: string;
  /** Why the last attempt there ended here. */
  refusal?: string;
}

export function SignInScreen({ returnTo, passwords, provider, refusal }: SignInScreenProps): ReactNode {
  const signIn = useAct({ mutationFn: signInWithPassword, onSuccess: () => location.replace(returnTo) });
  return (
    <EntryCard title="Sign in" description="Review what your agents are about to do.">
      {refusal && signIn.isIdle && <ErrorNotice error={new Error(explainRefusal(refusal))} />}
      {provider && <ProviderButton name={provider} returnTo={returnTo} divided={passwords} />}
      {passwords && (
        <Form<Credentials> onSubmit={(credentials) => signIn.mutate(credentials)}>
          <EmailField />
          <Field label="Password">
            <Input name="password" type="password" autoComplete="current-password" required />
          </Field>
          <ErrorNotice error={signIn.error} />
          <SubmitButton
            variant={provider ? "secondary" : "primary"}
            busy={signIn.isPending || signIn.isSuccess}
          >
            Sign in
          </SubmitButton>
          <Link href="/forgot-password" prefetch={false} className="self-center text-accent hover:underline">
            Forgot your password?
          </Link>
        </Form>
      )}
      {passwords && <PasskeyButton returnTo={returnTo} />}
    </EntryCard>
  );
}
