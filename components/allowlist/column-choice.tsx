import type { ReactNode } from "react";
import { Select } from "@/components/ui/controls";
import { OutsideText } from "@/components/ui/outside-text";
import type { ColumnName, ImportColumn } from "@/lib/core/schema/egress";

const READINGS: Record<ColumnName, string> = {
  match: "Destination",
  kind: "Kind",
  agent: "Agent",
  tool: "Tool",
  expires_at: "Expiry",
  note: "Note",
};

interface ColumnChoiceProps {
  columns: ImportColumn[];
  /** What has been chosen since `columns` were read. */
  chosen?: (ColumnName | null)[];
  onChange: (reading: (ColumnName | null)[]) => void;
}

/** Shows how each column of a table is read, and lets the person say otherwise. */
export function ColumnChoice({ columns, chosen, onChange }: ColumnChoiceProps): ReactNode {
  const reading = chosen ?? columns.map(({ read_as }) => read_as);
  return (
    <fieldset className="min-w-0">
      <legend className="mb-1.5 font-medium">Columns</legend>
      <div className="grid grid-cols-2 gap-2 sm:grid-cols-3">
        {columns.map(({ title, example }, index) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: two columns can have the same title
          <div key={index} className="min-w-0 rounded-lg border bg-canvas p-2">
            <p className="truncate text-xs font-medium">
              <OutsideText>{title || `Column ${index + 1}`}</OutsideText>
            </p>
            <p className="mb-1.5 truncate text-xs text-muted">
              <OutsideText>{example || "Empty"}</OutsideText>
            </p>
            <Select
              aria-label={`Read ${title || `column ${index + 1}`} as`}
              value={reading[index] ?? ""}
              onChange={({ target }) =>
                onChange(reading.with(index, (target.value || null) as ColumnName | null))
              }
            >
              <option value="">Not read</option>
              {Object.entries(READINGS).map(([name, label]) => (
                <option key={name} value={name}>
                  {label}
                </option>
              ))}
            </Select>
          </div>
        ))}
      </div>
    </fieldset>
  );
}
