"use client";

import { Gauge } from "lucide-react";
import { type ReactNode, useState } from "react";
import { describeAllowance, LIMIT_SCOPES, scopeOf } from "@/lib/core/policy/describe-limit";
import type { Limit } from "@/lib/core/schema/policy";
import { useKnownFields } from "../conditions/known-fields";
import { ArgumentField } from "../form/argument-field";
import { DurationField } from "../form/duration-field";
import { FormRow } from "../form/entry-form";
import { ChoiceField, NumberField } from "../form/fields";
import { ConsequenceFields, WITH_CONSEQUENCE } from "./consequence";
import { type OwnFieldsProps, type SectionKind, SectionTab } from "./section-tab";

function LimitFields({ policy, item, change }: OwnFieldsProps<Limit>): ReactNode {
  const fields = useKnownFields(policy, item.tools);
  const [scope, setScope] = useState(scopeOf(item.per));
  return (
    <>
      <FormRow>
        <ArgumentField
          fields={fields}
          label="Argument to add up"
          at="sum"
          hint="Such as amount. Leave it empty to count calls."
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
          labels={LIMIT_SCOPES}
          value={scope}
          onChange={(next) => {
            setScope(next);
            change({ per: next === "argument" ? undefined : next });
          }}
        />
      </FormRow>
      {scope === "argument" && (
        <ArgumentField
          required
          fields={fields}
          label="Argument to count by"
          at="per"
          placeholder="order_id"
          hint="Calls with the same value count together, however it is spelt. A call without it is denied."
          value={item.per}
          onChange={(per) => change({ per })}
        />
      )}
      <ConsequenceFields item={item} change={change} />
    </>
  );
}

const LIMITS: SectionKind<Limit> = {
  ...WITH_CONSEQUENCE,
  section: "limits",
  noun: "limit",
  icon: Gauge,
  intro: "Limits count calls, or add up an argument, over a window of time.",
  empty: "Catch many small calls that add up, such as fifty payments of 9,999.",
  exampleId: "daily-spend",
  // biome-ignore lint/suspicious/noThenProperty: a string, so nothing takes the object for a promise
  blank: { then: "ask", window: 86_400 },
  isStarted: ({ max, window }) => max !== undefined && window !== undefined,
  describe: (limit) => `Over ${describeAllowance(limit)}`,
  Fields: LimitFields,
};

export function LimitsTab(): ReactNode {
  return <SectionTab kind={LIMITS} />;
}
