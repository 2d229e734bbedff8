import { type ReactNode, useState } from "react";
import { Select } from "@/components/ui/controls";
import { largestWholeUnit, SECONDS_IN, TIME_UNITS, type TimeUnit } from "@/lib/core/schema/seconds";
import { type FieldProps, NumberField, Options } from "./fields";

/** Seconds, typed in any unit. Without a `fallback`, it must be filled in. */
export function DurationField({
  value,
  onChange,
  fallback,
  ...field
}: FieldProps<number> & { fallback?: number }): ReactNode {
  const [unit, setUnit] = useState(largestWholeUnit(value ?? fallback ?? 0));
  const [amount, setAmount] = useState(value && value / SECONDS_IN[unit]);

  function change(nextAmount: number | undefined, nextUnit: TimeUnit): void {
    setAmount(nextAmount);
    setUnit(nextUnit);
    onChange(nextAmount && Math.round(nextAmount * SECONDS_IN[nextUnit]));
  }

  return (
    <div className="grid grid-cols-[1fr_7rem] items-start gap-2">
      <NumberField
        {...field}
        step="any"
        required={fallback === undefined}
        placeholder={
          fallback === undefined ? undefined : String(Number((fallback / SECONDS_IN[unit]).toPrecision(3)))
        }
        value={amount}
        onChange={(next) => change(next, unit)}
      />
      <Select
        aria-label={`Unit of “${field.label}”`}
        className="mt-6.5"
        value={unit}
        onChange={(event) => change(amount, event.target.value as TimeUnit)}
      >
        <Options labels={Object.fromEntries(TIME_UNITS.map((name) => [name, name]))} />
      </Select>
    </div>
  );
}
