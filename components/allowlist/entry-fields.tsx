import type { ComponentProps, ReactNode } from "react";
import { Input, Select } from "@/components/ui/controls";
import { Field } from "@/components/ui/field";
import type { AllowlistPage } from "@/lib/core/schema/egress";
import type { DestinationKind, EgressEntry } from "@/lib/core/schema/policy";
import { DESTINATION_KINDS } from "./destination-kinds";

export type Scopes = Pick<AllowlistPage, "agents" | "tools">;
export type EntryValues = Record<keyof EgressEntry, string>;

/** As a `datetime-local` control holds it. */
function localTime(at: string | undefined): string {
  if (!at) return "";
  const date = new Date(at);
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}

/** What was left alone keeps what its control cannot hold: an expiry its seconds, a note its line breaks. */
export function toEntry(values: EntryValues, before?: EgressEntry): EgressEntry {
  const isSame = values.expires_at === localTime(before?.expires_at);
  const expiry = isSame ? before?.expires_at : values.expires_at && new Date(values.expires_at).toISOString();
  return {
    kind: values.kind as DestinationKind,
    match: values.match.trim(),
    agent: values.agent || undefined,
    tool: values.tool || undefined,
    expires_at: expiry || undefined,
    note:
      values.note === before?.note?.replace(/[\r\n]/g, "") ? before.note : values.note.trim() || undefined,
  };
}

export function KindField({
  label = "Kind",
  children,
  ...rest
}: ComponentProps<"select"> & { label?: string }): ReactNode {
  return (
    <Field label={label}>
      <Select name="kind" {...rest}>
        {children}
        {Object.entries(DESTINATION_KINDS).map(([value, kind]) => (
          <option key={value} value={value}>
            {kind.label}
          </option>
        ))}
      </Select>
    </Field>
  );
}

export function ScopeFields({ agents, tools, entry }: Scopes & { entry?: EgressEntry }): ReactNode {
  const fields = [
    { name: "agent", label: "Agent", names: agents },
    // An entry may name a pattern of its own, or a tool that only a pattern declares.
    { name: "tool", label: "Tool", names: entry?.tool ? [...new Set([...tools, entry.tool])] : tools },
  ] as const;
  return fields.map(({ name, label, names }) => (
    <Field key={name} label={label}>
      <Select name={name} defaultValue={entry?.[name]}>
        <option value="">Any {name}</option>
        {names.map((one) => (
          <option key={one} value={one}>
            {one}
          </option>
        ))}
      </Select>
    </Field>
  ));
}

export function MatchField(props: ComponentProps<"input">): ReactNode {
  return (
    <Field label="Destination">
      <Input name="match" required autoCapitalize="none" autoComplete="off" spellCheck={false} {...props} />
    </Field>
  );
}

export function DetailFields({ entry }: { entry?: EgressEntry }): ReactNode {
  return (
    <>
      <Field label="Expires">
        <Input
          name="expires_at"
          type="datetime-local"
          max="9999-12-31T23:59"
          defaultValue={localTime(entry?.expires_at)}
        />
      </Field>
      <Field label="Note">
        <Input name="note" placeholder="Optional" defaultValue={entry?.note} />
      </Field>
    </>
  );
}
