import type { ReactNode } from "react";
import { Input } from "@/components/ui/controls";
import { Field } from "@/components/ui/field";

export function EmailField(): ReactNode {
  return (
    <Field label="Email">
      <Input name="email" type="email" autoComplete="username" required />
    </Field>
  );
}

export function NewPasswordField({ label = "Password" }: { label?: string }): ReactNode {
  return (
    <Field label={label} hint="At least 8 characters.">
      <Input name="password" type="password" autoComplete="new-password" minLength={8} required />
    </Field>
  );
}
