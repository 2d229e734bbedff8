import { type ComponentProps, type ReactNode, useState } from "react";
import { Input, Select } from "@/components/ui/controls";
import { Field } from "@/components/ui/field";
import type { PolicyCheck } from "@/lib/core/schema/simulation";
import { Remarks } from "../remarks";
import { useFieldRemarks } from "./entry-form";

export interface FieldProps<Value> {
  label: string;
  /** The field's pointer within the entry, for its remarks. */
  at?: string;
  hint?: ReactNode;
  value: Value | undefined;
  /** An empty field gives `undefined`, which leaves the default in force. */
  onChange: (value: Value | undefined) => void;
}

type InputProps<Value> = FieldProps<Value> & Omit<ComponentProps<"input">, "value" | "onChange">;

export function hintWith(check: PolicyCheck, hint: ReactNode): ReactNode {
  if (check.problems.length + check.warnings.length === 0) return hint;
  return (
    <>
      {check.problems.length === 0 && hint}
      <Remarks check={check} />
    </>
  );
}

/** Uncontrolled, so that a trailing space or comma is not taken away under the cursor. */
export function TextField({ label, at, hint, value, onChange, ...input }: InputProps<string>): ReactNode {
  const check = useFieldRemarks(at);
  return (
    <Field label={label} hint={hintWith(check, hint)}>
      <Input
        autoCapitalize="none"
        autoComplete="off"
        spellCheck={false}
        aria-invalid={check.problems.length > 0}
        defaultValue={value}
        onChange={(event) => onChange(event.target.value.trim() || undefined)}
        {...input}
      />
    </Field>
  );
}

export function NumberField({ value, onChange, ...field }: InputProps<number>): ReactNode {
  return (
    <TextField
      {...field}
      type="number"
      value={value?.toString()}
      onChange={(text) => onChange(text === undefined ? undefined : Number(text))}
    />
  );
}

export function ListField({ value, onChange, ...field }: InputProps<string[]>): ReactNode {
  return (
    <TextField
      {...field}
      value={value?.join(", ")}
      onChange={(text) =>
        onChange(
          text
            ?.split(/[,;]|\s+(?=\/)/)
            .map((item) => item.trim())
            .filter(Boolean),
        )
      }
    />
  );
}

/** The name that an entry is stored under. One that is `taken` would replace another entry. */
export function NameField({ taken, hint, ...field }: InputProps<string> & { taken: boolean }): ReactNode {
  const message = "This name is already in use.";
  return (
    <TextField
      {...field}
      required
      maxLength={256}
      ref={(input) => input?.setCustomValidity(taken ? message : "")}
      hint={hintWith({ problems: taken ? [{ path: "", message }] : [], warnings: [] }, hint)}
    />
  );
}

export function Options({ labels }: { labels: Record<string, string> }): ReactNode {
  return Object.entries(labels).map(([value, label]) => (
    <option key={value} value={value}>
      {label}
    </option>
  ));
}

type ChoiceProps<Value extends string> = Omit<FieldProps<Value>, "onChange"> & {
  labels: Record<Value, string>;
  onChange: (value: Value) => void;
};

export function ChoiceField<Value extends string>(props: ChoiceProps<Value>): ReactNode {
  return (
    <Field label={props.label} hint={hintWith(useFieldRemarks(props.at), props.hint)}>
      <Select value={props.value} onChange={(event) => props.onChange(event.target.value as Value)}>
        <Options labels={props.labels} />
      </Select>
    </Field>
  );
}

export function CheckField(props: FieldProps<boolean> & { disabled?: boolean }): ReactNode {
  const { label, at, hint, disabled, value, onChange } = props;
  return (
    <label className="flex min-w-0 cursor-pointer gap-2.5 has-disabled:cursor-default">
      <input
        type="checkbox"
        className="mt-0.5 size-4 shrink-0 accent-accent-solid"
        disabled={disabled}
        checked={value ?? false}
        onChange={(event) => onChange(event.target.checked || undefined)}
      />
      <span className="min-w-0 wrap-anywhere">
        {label}
        <span className="block text-xs text-muted">{hintWith(useFieldRemarks(at), hint)}</span>
      </span>
    </label>
  );
}

interface NamesFieldProps extends FieldProps<string[]> {
  names: string[];
  /** Those that are chosen in some other way, and cannot be unticked here. */
  fixed?: string[];
  hintFor?: (name: string) => ReactNode;
  /** Another way to choose, under the list. */
  children?: ReactNode;
}

/** Some of the policy's tools or agents. */
export function NamesField(props: NamesFieldProps): ReactNode {
  const { label, at, hint, value: chosen = [], onChange } = props;
  // A chosen name that the policy lacks is listed too, so that it can be unticked.
  const [unticked, setUnticked] = useState<string[]>([]);
  const names = [...new Set([...props.names, ...chosen, ...unticked])].sort();

  function toggle(name: string, on: boolean | undefined): void {
    const next = on ? [...chosen, name] : chosen.filter((other) => other !== name);
    if (!on) setUnticked([...unticked, name]);
    onChange(next.length > 0 ? next : undefined);
  }

  return (
    <fieldset className="min-w-0">
      <legend className="mb-1.5 font-medium">{label}</legend>
      <div className="grid max-h-48 gap-2 overflow-y-auto rounded-md border p-3 sm:grid-cols-3">
        {names.map((name) => (
          <CheckField
            key={name}
            label={name}
            hint={props.hintFor?.(name)}
            disabled={props.fixed?.includes(name)}
            value={chosen.includes(name) || props.fixed?.includes(name)}
            onChange={(on) => toggle(name, on)}
          />
        ))}
        {names.length === 0 && <p className="col-span-full text-muted">The policy has none yet.</p>}
      </div>
      {props.children}
      <p className="mt-1.5 text-xs text-muted empty:hidden">{hintWith(useFieldRemarks(at), hint)}</p>
    </fieldset>
  );
}
