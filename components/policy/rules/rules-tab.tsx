"use client";

import { Scale } from "lucide-react";
import type { ReactNode } from "react";
import { RULE_VARIABLES, type Rule } from "@/lib/core/schema/policy";
import { ConditionField } from "../form/condition-field";
import { type ConsequenceKind, ConsequencesTab } from "./consequences";

const EXAMPLES = {
  "A large amount": "args.amount > 10000",
  "An argument that may be absent": "has(args.cc) && size(args.cc) > 5",
  "Sending after reading untrusted text": 'tainted && effect == "send"',
  "Someone outside a role": '!("finance" in principal.roles)',
  "Late in the day": 'now.getHours("Europe/Berlin") >= 18',
};

const RULES: ConsequenceKind<Rule> = {
  section: "rules",
  noun: "rule",
  icon: Scale,
  intro: "Rules only tighten, so their order does not matter.",
  empty: "Ask a person or deny a call when a condition holds, such as an amount over 10,000.",
  exampleId: "large-payment",
  // biome-ignore lint/suspicious/noThenProperty: a string, so nothing takes the object for a promise
  blank: { then: "ask" },
  isStarted: ({ when }) => when !== undefined,
  describe: ({ when }) => <code className="text-[0.8125rem]">{when}</code>,
  Fields: ({ item, change }) => (
    <ConditionField
      required
      label="When"
      at="when"
      hint="A CEL expression. If it fails on a call, as with an absent argument, that call is denied."
      variables={RULE_VARIABLES}
      examples={EXAMPLES}
      value={item.when}
      onChange={(when) => change({ when })}
    />
  ),
};

export function RulesTab(): ReactNode {
  return <ConsequencesTab kind={RULES} />;
}
