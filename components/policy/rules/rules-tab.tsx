"use client";

import { Scale } from "lucide-react";
import type { ReactNode } from "react";
import type { Rule } from "@/lib/core/schema/policy";
import { ConditionText, WhenField } from "../conditions/when-field";
import { ConsequenceFields, WITH_CONSEQUENCE } from "./consequence";
import { type SectionKind, SectionTab } from "./section-tab";

const EXAMPLES = {
  "A large amount": "args.amount > 10000",
  "An argument that may be absent": "has(args.cc) && size(args.cc) > 5",
  "Sending after reading untrusted text": 'tainted && effect == "send"',
  "Someone outside a role": '!("finance" in principal.roles)',
  "Late in the day": 'now.getHours("Europe/Berlin") >= 18',
};

const RULES: SectionKind<Rule> = {
  ...WITH_CONSEQUENCE,
  section: "rules",
  noun: "rule",
  icon: Scale,
  intro: "Rules only tighten, so their order does not matter.",
  empty: "Ask a person or deny a call when a condition holds, such as an amount over 10,000.",
  exampleId: "large-payment",
  // biome-ignore lint/suspicious/noThenProperty: a string, so nothing takes the object for a promise
  blank: { then: "ask" },
  isStarted: ({ when }) => when !== undefined,
  describe: ({ when }) => <ConditionText when={when} />,
  Fields: ({ policy, item, change }) => (
    <>
      <WhenField
        policy={policy}
        tools={item.tools}
        hint="If it fails on a call, as with an absent argument, that call is denied."
        examples={EXAMPLES}
        value={item.when}
        onChange={(when) => change({ when })}
      />
      <ConsequenceFields item={item} change={change} />
    </>
  ),
};

export function RulesTab(): ReactNode {
  return <SectionTab kind={RULES} />;
}
