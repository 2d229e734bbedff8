import type { ReactNode } from "react";
import type { Escalation, ToolPolicy } from "@/lib/core/schema/policy";
import { filterRemarks } from "../check";
import { Remarks } from "../remarks";
import { FormRow, useFieldRemarks } from "./entry-form";
import { CheckField, NumberField, TextField } from "./fields";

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

  /** Half of one is kept, so that the check says which half is missing. */
  function changeEscalation(changes: Partial<Escalation>): void {
    const escalate = { ...value.escalate, ...changes };
    const isEmpty = escalate.group === undefined && escalate.after === undefined;
    onChange({ escalate: isEmpty ? undefined : (escalate as Escalation) });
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
          onChange={(group) => changeEscalation({ group })}
        />
        <NumberField
          label="Escalate after (seconds)"
          at={`${within}escalate/after`}
          min={1}
          hint="900 is a quarter of an hour. Time never approves."
          value={value.escalate?.after}
          onChange={(after) => changeEscalation({ after })}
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
      <CheckField
        label="Passkey"
        hint="Each approval needs the reviewer's passkey, so being signed in is not enough."
        value={value.passkey}
        onChange={(passkey) => onChange({ passkey })}
      />
    </>
  );
}
