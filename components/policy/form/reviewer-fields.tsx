import type { ReactNode } from "react";
import type { ToolPolicy } from "@/lib/core/schema/policy";
import { FormRow } from "./entry-form";
import { CheckField, NumberField, TextField } from "./fields";

type Reviewers = NonNullable<ToolPolicy["reviewers"]>;

interface ReviewerFieldsProps {
  /** Where the reviewers are, if not in the entry itself. */
  at?: string;
  value: Reviewers;
  onChange: (changes: Reviewers) => void;
}

export function ReviewerFields({ at, value, onChange }: ReviewerFieldsProps): ReactNode {
  return (
    <>
      <FormRow>
        <TextField
          label="Reviewer group"
          at={at ?? "group"}
          placeholder="Any reviewer"
          hint="“principal” is the person whom the agent acts for."
          value={value.group}
          onChange={(group) => onChange({ group })}
        />
        <NumberField
          label="Approvals needed"
          at={at ? undefined : "quorum"}
          min={1}
          max={20}
          placeholder="1"
          hint="Each from a different person."
          value={value.quorum}
          onChange={(quorum) => onChange({ quorum })}
        />
      </FormRow>
      <CheckField
        label="Four eyes"
        hint="The person whom the agent acts for may not approve."
        value={value.exclude_principal}
        onChange={(exclude_principal) => onChange({ exclude_principal })}
      />
      <CheckField
        label="Passkey"
        hint="Each approval needs the reviewer's passkey, so being signed in is not enough."
        value={value.passkey}
        onChange={(passkey) => onChange({ passkey })}
      />
    </>
  );
}
