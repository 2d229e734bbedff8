import { Plus, X } from "lucide-react";
import type { ReactNode } from "react";
import { DESTINATION_KINDS } from "@/components/allowlist/destination-kinds";
import { Button } from "@/components/ui/button";
import { Input, Select } from "@/components/ui/controls";
import type { DestinationKind, DestinationRule } from "@/lib/core/schema/policy";
import { useFieldRemarks } from "../form/entry-form";
import { type FieldProps, hintWith, Options } from "../form/fields";

const KIND_LABELS = Object.fromEntries(
  Object.entries(DESTINATION_KINDS).map(([kind, { label }]) => [kind, label]),
);

export function DestinationsField({
  label,
  at,
  hint,
  value: rows = [],
  onChange,
}: FieldProps<DestinationRule[]>): ReactNode {
  return (
    <fieldset className="flex min-w-0 flex-col gap-2">
      <legend className="mb-1.5 font-medium">{label}</legend>
      {rows.map((row, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: a row has nothing else that stays while it is typed
        <div key={index} className="grid grid-cols-[1fr_7rem_auto] items-center gap-2">
          <Input
            required
            autoCapitalize="none"
            spellCheck={false}
            aria-label={`Path of destination ${index + 1}`}
            placeholder="/to"
            value={row.path}
            onChange={(event) => onChange(rows.with(index, { ...row, path: event.target.value }))}
            onBlur={() => onChange(rows.with(index, { ...row, path: row.path.trim() }))}
          />
          <Select
            aria-label={`Kind of destination ${index + 1}`}
            value={row.kind}
            onChange={(event) =>
              onChange(rows.with(index, { ...row, kind: event.target.value as DestinationKind }))
            }
          >
            <Options labels={KIND_LABELS} />
          </Select>
          <Button
            variant="ghost"
            size="icon"
            aria-label={`Remove destination ${index + 1}`}
            onClick={() => onChange(rows.length > 1 ? rows.toSpliced(index, 1) : undefined)}
          >
            <X />
          </Button>
        </div>
      ))}
      <Button
        size="small"
        className="self-start"
        onClick={() => onChange([...rows, { path: "", kind: "email" }])}
      >
        <Plus />
        Add destination
      </Button>
      <p className="text-xs text-muted">{hintWith(useFieldRemarks(at), hint)}</p>
    </fieldset>
  );
}
