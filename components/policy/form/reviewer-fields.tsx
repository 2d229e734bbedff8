import { type ReactNode, useState } from "react";
import type { ToolPolicy } from "@/lib/core/schema/policy";
import { filterRemarks } from "../check";
import { Remarks } from "../remarks";
import { DurationField } from "./duration-field";
import { FormRow, useFieldRemarks } from "./entry-form";
import { CheckField, NumberField, TextField } from "./fields";

const USUAL_ESCALATION_SECONDS = 900;

type Reviewers = NonNullable<ToolPolicy["reviewers"]>;

interface ReviewerFieldsProps {
  /** Where the reviewers are, if not in the entry itself. */
  at?: string;
  value: Reviewers;
  onChange: (changes: Reviewers) => void;
}

export function ReviewerFields({ at, value, onChange }: ReviewerFieldsProps): ReactNode {
  const within = at ? `${at}/` : "";
  const ofAll = filterRemarks(useFieldRemarks(at), ({ path }) => path.endsWith(`/${at}`));

  // Kept here, since without a group the policy has no place for it.
  const [after, setAfter] = useState(value.escalate?.after);

  function escalate(group: string | undefined, seconds: number | undefined): void {
    setAfter(seconds);
    onChange({ escalate: group ? { after: seconds ?? USUAL_ESCALATION_SECONDS, group } : undefined });
  }

  return (
    <>
      <FormRow>
        <TextField
          label="Reviewer group"
          at={`${within}group`}
          placeholder="Any reviewer"
          hint="“principal” is the person whom the agent acts for."
          value={value.group}
          onChange={(group) => onChange({ group })}
        />
        <NumberField
          label="Approvals needed"
          at={`${within}quorum`}
          min={1}
          max={20}
          placeholder="1"
          hint="Each from a different person."
          value={value.quorum}
          onChange={(quorum) => onChange({ quorum })}
        />
      </FormRow>
      <Remarks check={ofAll} />
      <FormRow>
        <TextField
          label="Escalate to"
          at={`${within}escalate/group`}
          placeholder="Nobody"
          hint="A group that may then decide too, and is told."
          value={value.escalate?.group}
          onChange={(group) => escalate(group, after)}
        />
        <DurationField
          label="Escalate after"
          at={`${within}escalate/after`}
          fallback={USUAL_ESCALATION_SECONDS}
          hint="Time never approves."
          value={after}
          onChange={(seconds) => escalate(value.escalate?.group, seconds)}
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
        at={`${within}passkey`}
        hint="Each approval needs the reviewer's passkey, so being signed in is not enough."
        value={value.passkey}
        onChange={(passkey) => onChange({ passkey })}
      />
    </>
  );
}
