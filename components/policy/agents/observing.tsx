import { Eye, ShieldCheck } from "lucide-react";
import type { ReactNode } from "react";
import { Badge } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { Input } from "@/components/ui/controls";
import { Field } from "@/components/ui/field";
import { toLocal } from "@/components/ui/format-time";
import { Countdown } from "@/components/ui/time";
import { LIMITS } from "@/lib/core/limits";
import { useFieldRemarks } from "../form/entry-form";
import { CheckField, hintWith } from "../form/fields";

const HOUR_MS = 3_600_000;
const DAY_MS = 24 * HOUR_MS;

interface ObservingProps {
  /** An agent's `observe_until`. */
  until: string | undefined;
  onChange: (until: string | undefined) => void;
}

function isAhead(until: string | undefined): until is string {
  return until !== undefined && Date.parse(until) > Date.now();
}

/** On the hour, which reads better in the policy. */
export function aWeekFromNow(): string {
  return new Date(Math.ceil(Date.now() / HOUR_MS) * HOUR_MS + 7 * DAY_MS).toISOString().replace(".000", "");
}

export function ObservingBadge({ until }: Pick<ObservingProps, "until">): ReactNode {
  return (
    isAhead(until) && (
      <Badge tone="warning" icon={Eye}>
        Observed, <Countdown until={until} />
      </Badge>
    )
  );
}

export function ObservingButton({ agent, until, onChange }: ObservingProps & { agent: string }): ReactNode {
  const isObserved = isAhead(until);
  const label = isObserved ? "Enforce" : "Observe for a week";
  return (
    <Button
      size="small"
      aria-label={`${label}: ${agent}`}
      onClick={() => onChange(isObserved ? undefined : aWeekFromNow())}
    >
      {isObserved ? <ShieldCheck /> : <Eye />}
      {label}
    </Button>
  );
}

function UntilField({ until, onChange }: ObservingProps & { until: string }): ReactNode {
  const check = useFieldRemarks("observe_until");
  return (
    <Field
      label="Observe until"
      hint={hintWith(
        check,
        `In your time zone, and at most ${LIMITS.observingDays} days ahead. Then the gate enforces.`,
      )}
    >
      <Input
        required
        type="datetime-local"
        className="sm:w-60"
        min={toLocal(Date.now())}
        max={toLocal(Date.now() + LIMITS.observingDays * DAY_MS)}
        defaultValue={toLocal(Date.parse(until))}
        // An unfinished date keeps the form from being applied.
        onChange={({ target }) => target.validity.valid && onChange(new Date(target.value).toISOString())}
      />
    </Field>
  );
}

export function ObservingFields({ until, onChange }: ObservingProps): ReactNode {
  return (
    <>
      <CheckField
        label="Observe only"
        hint="Every call of this agent runs, with any tool, and records what the gate would have decided."
        value={isAhead(until)}
        onChange={(on) => onChange(on ? aWeekFromNow() : undefined)}
      />
      {isAhead(until) && <UntilField until={until} onChange={onChange} />}
    </>
  );
}
