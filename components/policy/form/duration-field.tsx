import { type ReactNode, useState } from "react";
import { Select } from "@/components/ui/controls";
import { type FieldProps, NumberField, Options } from "./fields";

const UNITS = { days: 86_400, hours: 3600, minutes: 60, seconds: 1 };
type Unit = keyof typeof UNITS;
const UNIT_NAMES = Object.keys(UNITS) as Unit[];

function largestWholeUnit(seconds: number): Unit {
  return UNIT_NAMES.find((unit) => seconds % UNITS[unit] === 0) ?? "seconds";
}

/** Exact, where `formatDuration` rounds. */
export function describeSeconds(seconds: number): string {
  const unit = largestWholeUnit(seconds);
  return seconds === UNITS[unit] ? unit.slice(0, -1) : `${seconds / UNITS[unit]} ${unit}`;
}

/** Seconds, typed in any unit. Without a `fallback`, it must be filled in. */
export function DurationField({
  value,
  onChange,
  fallback,
  ...field
}: FieldProps<number> & { fallback?: number }): ReactNode {
  const [unit, setUnit] = useState(largestWholeUnit(value ?? fallback ?? 0));
  const [amount, setAmount] = useState(value && value / UNITS[unit]);

  function change(nextAmount: number | undefined, nextUnit: Unit): void {
    setAmount(nextAmount);
    setUnit(nextUnit);
    onChange(nextAmount && Math.round(nextAmount * UNITS[nextUnit]));
  }

  return (
    <div className="grid grid-cols-[1fr_7rem] items-start gap-2">
      <NumberField
        {...field}
        step="any"
        required={fallback === undefined}
        placeholder={
          fallback === undefined ? undefined : String(Number((fallback / UNITS[unit]).toPrecision(3)))
        }
        value={amount}
        onChange={(next) => change(next, unit)}
      />
      <Select
        aria-label={`Unit of “${field.label}”`}
        className="mt-6.5"
        value={unit}
        onChange={(event) => change(amount, event.target.value as Unit)}
      >
        <Options labels={Object.fromEntries(UNIT_NAMES.map((name) => [name, name]))} />
      </Select>
    </div>
  );
}
