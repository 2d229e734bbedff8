import { type ReactNode, useState } from "react";
import { Card } from "@/components/ui/card";
import { Form, SubmitButton } from "@/components/ui/form";
import { ErrorNotice } from "@/components/ui/notice";
import type { DestinationKind } from "@/lib/core/schema/policy";
import { DESTINATION_KINDS } from "./destination-kinds";
import {
  DetailFields,
  type EntryValues,
  KindField,
  MatchField,
  ScopeFields,
  type Scopes,
  toEntry,
} from "./entry-fields";
import { useAddEntry } from "./use-add-entry";

export function AddEntryForm(scopes: Scopes): ReactNode {
  const [kind, setKind] = useState<DestinationKind>("email");
  const [match, setMatch] = useState("");
  const add = useAddEntry();

  return (
    <Card className="flex flex-col gap-3 p-4">
      {/* The other fields keep their values, since the next entry is often of the same sort. */}
      <Form<EntryValues>
        onSubmit={(values) => add.mutate(toEntry(values), { onSuccess: () => setMatch("") })}
        className="grid grid-cols-2 items-start gap-3 lg:grid-cols-4"
      >
        <KindField value={kind} onChange={(event) => setKind(event.target.value as DestinationKind)} />
        <div className="col-span-2 lg:col-span-3">
          <MatchField
            placeholder={DESTINATION_KINDS[kind].example}
            value={match}
            onChange={(event) => setMatch(event.target.value)}
          />
        </div>
        <ScopeFields {...scopes} />
        <div className="col-span-2 grid gap-3 sm:grid-cols-2">
          <DetailFields />
        </div>
        <div className="col-span-full flex items-center justify-between gap-4">
          <p className="text-xs text-muted">{DESTINATION_KINDS[kind].hint}</p>
          <SubmitButton busy={add.isPending}>Add</SubmitButton>
        </div>
        <ErrorNotice error={add.error} />
      </Form>
    </Card>
  );
}
