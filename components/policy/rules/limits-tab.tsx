"use client";

import { Gauge } from "lucide-react";
import type { ReactNode } from "react";
import { counted } from "@/lib/core/schema/counted";
import type { Limit } from "@/lib/core/schema/policy";
import { describeSeconds } from "@/lib/core/schema/seconds";
import { DurationField } from "../form/duration-field";
import { FormRow } from "../form/entry-form";
import { ChoiceField, NumberField, TextField } from "../form/fields";
import { type ConsequenceKind, ConsequencesTab, type OwnFieldsProps } from "./consequences";

const SCOPES: Record<NonNullable<Limit["per"]>, string> = {
  principal: "For each principal",
  tenant: "For each tenant",
  agent: "For each agent",
  session: "For each session",
  all: "For everyone together",
};

function LimitFields({ item, change }: OwnFieldsProps<Limit>): ReactNode {
  return (
    <>
      <FormRow>
        <TextField
          label="Argument to add up"
          at="sum"
          hint="Such as /amount. Leave it empty to count calls."
          value={item.sum}
          onChange={(sum) => change({ sum })}
        />
        <NumberField
          required
          label="Maximum"
          at="max"
          step="any"
          value={item.max}
          onChange={(max) => change({ max })}
        />
      </FormRow>
      <FormRow>
        <DurationField
          label="Within the last"
          at="window"
          value={item.window}
          onChange={(window) => change({ window })}
        />
        <ChoiceField
          label="Counted"
          at="per"
          labels={SCOPES}
          value={item.per ?? "principal"}
          onChange={(per) => change({ per })}
        />
      </FormRow>
    </>
  );
}

function describeLimit({ max, sum, window, per = "principal" }: Limit): string {
  const amount = max.toLocaleString("en", { maximumFractionDigits: 20 });
  return `Over ${sum ? `${amount} in ${sum}` : counted(max, "call")} per ${describeSeconds(window)}, ${SCOPES[per]?.toLowerCase() ?? `for each ${per}`}`;
}

const LIMITS: ConsequenceKind<Limit> = {
  section: "limits",
  noun: "limit",
  icon: Gauge,
  intro: "Limits count calls, or add up an argument, over a window of time.",
  empty: "Catch many small calls that add up, such as fifty payments of 9,999.",
  exampleId: "daily-spend",
  // biome-ignore lint/suspicious/noThenProperty: a string, so nothing takes the object for a promise
  blank: { then: "ask", window: 86_400 },
  isStarted: ({ max, window }) => max !== undefined && window !== undefined,
  describe: describeLimit,
  Fields: LimitFields,
};

export function LimitsTab(): ReactNode {
  return <ConsequencesTab kind={LIMITS} />;
}
