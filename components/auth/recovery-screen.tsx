"use client";

import type { ReactNode } from "react";
import { useAct } from "@/components/data/use-change";
import { Form, SubmitButton } from "@/components/ui/form";
import { ErrorNotice } from "@/components/ui/notice";
import { EntryCard } from "./entry-card";
import { signInWithRecoveryLink } from "./sign-in";

/** It takes a click, so that a link preview does not spend the link. */
export function RecoveryScreen({ token, email }: { token: string; email: string }): ReactNode {
  const recover = useAct({ mutationFn: signInWithRecoveryLink, onSuccess: () => location.replace("/") });
  return (
    <EntryCard
      title="Recover your account"
      description={`This link signs you in once as ${email}, without single sign-on.`}
    >
      <Form onSubmit={() => recover.mutate(token)}>
        <ErrorNotice error={recover.error} />
        <SubmitButton busy={recover.isPending || recover.isSuccess}>Sign in</SubmitButton>
      </Form>
    </EntryCard>
  );
}
