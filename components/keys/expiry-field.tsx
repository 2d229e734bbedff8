import type { ReactNode } from "react";
import { Select } from "@/components/ui/controls";
import { Field } from "@/components/ui/field";
import { counted } from "@/lib/core/schema/counted";

export function ExpiryField(): ReactNode {
  return (
    <Field label="Expires" name="expires_at">
      <Select name="days">
        <option value="">Never</option>
        {[1, 7, 30, 90, 365].map((days) => (
          <option key={days} value={days}>
            In {counted(days, "day")}
          </option>
        ))}
      </Select>
    </Field>
  );
}

export function expiryAfter(days: string): string | null {
  return days ? new Date(Date.now() + Number(days) * 86_400_000).toISOString() : null;
}
