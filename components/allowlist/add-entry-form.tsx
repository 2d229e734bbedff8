import { type ReactNode, useState } from "react";
import { useChange } from "@/components/data/use-change";
import { Card } from "@/components/ui/card";
import { Input, Select } from "@/components/ui/controls";
import { Field } from "@/components/ui/field";
import { Form, SubmitButton } from "@/components/ui/form";
import { ErrorNotice } from "@/components/ui/notice";
import type { DestinationKind, EgressEntry } from "@/lib/schema/policy";
import { DESTINATION_KINDS } from "./destination-kinds";

const BLANK = { match: "", note: "" };

export function AddEntryForm({ onAdd }: { onAdd: (entry: EgressEntry) => Promise<unknown> }): ReactNode {
  const [kind, setKind] = useState<DestinationKind>("email");
  const [{ match, note }, setDraft] = useState(BLANK);
  const add = useChange("control", onAdd);

  function submit(): void {
    add.mutate(
      { kind, match: match.trim(), note: note.trim() || undefined },
      { onSuccess: () => setDraft(BLANK) },
    );
  }

  return (
    <Card className="flex flex-col gap-3 p-4">
      <Form onSubmit={submit} className="grid items-end gap-3 sm:grid-cols-[8rem_3fr_2fr_auto]">
        <Field label="Kind">
          <Select value={kind} onChange={(event) => setKind(event.target.value as DestinationKind)}>
            {Object.entries(DESTINATION_KINDS).map(([value, { label }]) => (
              <option key={value} value={value}>
                {label}
              </option>
            ))}
          </Select>
        </Field>
        <Field label="Destination">
          <Input
            required
            autoCapitalize="none"
            spellCheck={false}
            placeholder={DESTINATION_KINDS[kind].example}
            value={match}
            onChange={(event) => setDraft({ match: event.target.value, note })}
          />
        </Field>
        <p className="-mt-1 text-xs text-muted sm:order-last sm:col-span-3 sm:col-start-2">
          {DESTINATION_KINDS[kind].hint}
        </p>
        <Field label="Note">
          <Input
            placeholder="Optional"
            value={note}
            onChange={(event) => setDraft({ match, note: event.target.value })}
          />
        </Field>
        <SubmitButton busy={add.isPending}>Add</SubmitButton>
      </Form>
      <ErrorNotice error={add.error} />
    </Card>
  );
}
