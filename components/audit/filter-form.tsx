import type { ReactNode } from "react";
import { WOULD_LABELS } from "@/components/calls/describe-would";
import { ButtonLink } from "@/components/ui/button";
import { Input, Select } from "@/components/ui/controls";
import { Field } from "@/components/ui/field";
import { Form, SubmitButton } from "@/components/ui/form";
import { toLocal } from "@/components/ui/format-time";
import type { AuditName } from "@/lib/core/schema/audit";
import { ACTIONS, actionInWords, BYPASS_RESULTS, inWords } from "./describe-event";

export type Filters = Record<string, string>;

const RESULTS = {
  ALLOW: "Allowed",
  REQUIRE_HUMAN_APPROVAL: "Held",
  DENY: "Denied by the gate",
  approved: "Approved",
  denied: "Denied by a person",
  [BYPASS_RESULTS]: "Bypass attempt",
  refused: "Sign-in refused",
  failed: "Failed",
  killed: "Killed",
};

/** The address holds instants, so that a link means the same in every time zone. */
function toField(instant = "", timeOfDay: string): string {
  const date = new Date(instant.includes("T") ? instant : `${instant}T${timeOfDay}Z`);
  return Number.isNaN(date.getTime()) ? "" : toLocal(date.getTime());
}

function toInstant(local: string | undefined, seconds: string): string {
  return local ? new Date(`${local}:${seconds}`).toISOString() : "";
}

interface ChoiceProps {
  label: string;
  name: string;
  filters: Filters;
  choices: [value: string, label: string][];
}

function Choice({ label, name, filters, choices }: ChoiceProps): ReactNode {
  const value = filters[name] ?? "";
  return (
    <Field label={label}>
      <Select
        key={choices.length}
        name={name}
        defaultValue={value}
        onChange={(event) => event.target.form?.requestSubmit()}
      >
        <option value="">Any</option>
        {choices.map(([choice, text]) => (
          <option key={choice} value={choice}>
            {text}
          </option>
        ))}
        {value && !choices.some(([choice]) => choice === value) && <option>{value}</option>}
      </Select>
    </Field>
  );
}

const ACTION_CHOICES = Object.entries(ACTIONS).flatMap(([kind, verbs]): [string, string][] => [
  [kind, `${inWords(kind)}: all`],
  ...verbs.map((verb): [string, string] => [`${kind}.${verb}`, actionInWords(`${kind}.${verb}`)]),
]);

const WOULD_CHOICES = Object.entries({ ...WOULD_LABELS, any: "Only observed" });

interface FilterFormProps {
  filters: Filters;
  names: AuditName[];
  onChange: (filters: Filters) => void;
}

export function FilterForm({ filters, names, onChange }: FilterFormProps): ReactNode {
  const actors = names.map(({ id, type, name }): [string, string] => [
    id,
    type === "key" ? `Key: ${name} (${id.slice(-4)})` : name,
  ]);
  return (
    <Form<Filters>
      className="grid grid-cols-2 items-end gap-3 lg:grid-cols-4"
      onSubmit={(values) =>
        onChange({ ...values, from: toInstant(values.from, "00"), to: toInstant(values.to, "59.999") })
      }
    >
      <Choice label="Action" name="action" filters={filters} choices={ACTION_CHOICES} />
      <Choice
        label="By"
        name="actor"
        filters={filters}
        choices={[...actors, ["session_token", "Any agent"], ["system", "System"]]}
      />
      <Choice label="Result" name="result" filters={filters} choices={Object.entries(RESULTS)} />
      <Choice label="Observed calls" name="would" filters={filters} choices={WOULD_CHOICES} />
      <div className="max-sm:col-span-2">
        <Field label="From">
          <Input
            name="from"
            type="datetime-local"
            max="9999-01-01T00:00"
            defaultValue={toField(filters.from, "00:00")}
          />
        </Field>
      </div>
      <div className="max-sm:col-span-2">
        <Field label="To">
          <Input
            name="to"
            type="datetime-local"
            max="9999-01-01T00:00"
            defaultValue={toField(filters.to, "23:59")}
          />
        </Field>
      </div>
      <Field label="Agent">
        <Input name="agent" defaultValue={filters.agent} autoCapitalize="none" />
      </Field>
      <Field label="Tool">
        <Input name="tool" defaultValue={filters.tool} autoCapitalize="none" />
      </Field>
      <Field label="Call or resource id">
        <Input name="resource" defaultValue={filters.resource} autoCapitalize="none" />
      </Field>
      <Field label="Session id">
        <Input name="session" defaultValue={filters.session} autoCapitalize="none" />
      </Field>
      <div className="flex gap-2 max-lg:col-span-2">
        <SubmitButton variant="secondary" className="flex-1">
          Filter
        </SubmitButton>
        {Object.keys(filters).length > 0 && (
          <ButtonLink href="/audit" variant="ghost">
            Clear
          </ButtonLink>
        )}
      </div>
    </Form>
  );
}
