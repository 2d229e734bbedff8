"use client";

import type { ReactNode } from "react";
import { NewPasswordField } from "@/components/auth/credential-fields";
import { api } from "@/components/data/api";
import { useLiveQuery } from "@/components/data/queries";
import { useAct } from "@/components/data/use-change";
import { OwnPasskeysSection } from "@/components/passkeys/passkey-sections";
import { Card, Section } from "@/components/ui/card";
import { Input } from "@/components/ui/controls";
import { Field } from "@/components/ui/field";
import { Form, SubmitButton } from "@/components/ui/form";
import { Loaded } from "@/components/ui/loaded";
import { ErrorNotice, Notice } from "@/components/ui/notice";
import { Page } from "@/components/ui/page";
import type { Account, ChangePassword } from "@/lib/core/schema/person";

function PasswordForm({ email }: { email: string }): ReactNode {
  const change = useAct({
    mutationFn: (body: ChangePassword) => api("/me/password", { method: "POST", body }),
  });
  return (
    <Form<ChangePassword>
      onSubmit={(values, form) => change.mutate(values, { onSuccess: () => form.reset() })}
    >
      {/* Tells a password manager whose password this is. */}
      <input hidden readOnly autoComplete="username" value={email} />
      <Field label="Current password">
        <Input name="current_password" type="password" autoComplete="current-password" required />
      </Field>
      <NewPasswordField label="New password" />
      <ErrorNotice error={change.error} />
      {change.isSuccess && (
        <Notice tone="success" role="status">
          Your password is changed, and you are signed out everywhere else.
        </Notice>
      )}
      <SubmitButton className="self-start" busy={change.isPending}>
        Change password
      </SubmitButton>
    </Form>
  );
}

function Profile({ name, email, role, groups }: Account): ReactNode {
  const facts = {
    Name: name,
    Email: email,
    Role: <span className="capitalize">{role}</span>,
    Groups: groups.join(", ") || "None",
  };
  return (
    <dl className="flex flex-col gap-2">
      {Object.entries(facts).map(([term, value]) => (
        <div key={term} className="flex gap-4">
          <dt className="w-16 shrink-0 text-muted">{term}</dt>
          <dd className="wrap-anywhere">{value}</dd>
        </div>
      ))}
    </dl>
  );
}

export function AccountScreen(): ReactNode {
  const query = useLiveQuery<Account>("control", "/me");
  return (
    <Page title="Account" description="An admin sets your name, role and groups.">
      <Loaded query={query}>
        {(account) => (
          <div className="flex max-w-lg flex-col gap-5">
            <Card className="p-5">
              <Profile {...account} />
            </Card>
            <OwnPasskeysSection />
            <Section title="Password">
              <Card className="p-5">
                {account.signs_in_with.includes("password") ? (
                  <PasswordForm email={account.email} />
                ) : (
                  <p className="text-muted">You use single sign-on, so you have no password here.</p>
                )}
              </Card>
            </Section>
          </div>
        )}
      </Loaded>
    </Page>
  );
}
