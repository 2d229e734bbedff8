import type { ReactNode } from "react";
import { Input } from "@/components/ui/controls";
import { Field } from "@/components/ui/field";
import type { Check } from "@/lib/core/schema/passkey";

/** What a dialog asks for besides the cookie. */
export function CheckField({ check }: { check: Check }): ReactNode {
  if (check === "password") {
    return (
      <Field label="Your password">
        <Input name="password" type="password" autoComplete="current-password" required />
      </Field>
    );
  }
  return (
    <p className="text-muted">
      {check === "passkey"
        ? "Your browser first asks for a passkey that you already have."
        : "You must have signed on within the last five minutes."}
    </p>
  );
}
