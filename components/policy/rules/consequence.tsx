// What a rule and a limit do to a call that they catch.
import type { ReactNode } from "react";
import { Badge } from "@/components/ui/badge";
import type { Consequence } from "@/lib/core/schema/policy";
import { ChoiceField } from "../form/fields";
import { ReviewerFields } from "../form/reviewer-fields";
import type { OwnFieldsProps } from "./section-tab";

const OUTCOMES: Record<Consequence["then"], string> = { ask: "Ask a person", deny: "Deny the call" };
const NO_REVIEWERS = {
  group: undefined,
  quorum: undefined,
  exclude_principal: undefined,
  passkey: undefined,
  escalate: undefined,
};

export const WITH_CONSEQUENCE = {
  removal: "It will no longer hold or deny any call.",
  badge: ({ then }: Consequence): ReactNode => (
    <Badge tone={then === "deny" ? "danger" : "warning"}>{OUTCOMES[then]}</Badge>
  ),
};

export function ConsequenceFields({ item, change }: Omit<OwnFieldsProps<Consequence>, "policy">): ReactNode {
  return (
    <>
      <ChoiceField
        label="Then"
        at="then"
        labels={OUTCOMES}
        value={item.then}
        onChange={(then) => change({ then, ...(then === "deny" && NO_REVIEWERS) })}
      />
      {item.then === "ask" && <ReviewerFields value={item} onChange={change} />}
    </>
  );
}
