import type { ReactNode } from "react";
import { Card, Section } from "@/components/ui/card";
import { OutsideText } from "@/components/ui/outside-text";
import { binding, describeMissing } from "@/lib/core/gate/requirements";
import type { Decision, Requirement, Review } from "@/lib/core/schema/call";
import { Paged } from "./pager";

const VERBS: Partial<Record<Decision, string>> = { ALLOW: "allowed", REQUIRE_HUMAN_APPROVAL: "held" };

export function describeRequirement(requirement: Requirement): string {
  return describeMissing([requirement], false);
}

export function Reasons({ call, requirements }: Review): ReactNode {
  const special = binding(requirements).filter(
    ({ group, quorum, exclude_principal, passkey }) => passkey || group || quorum > 1 || exclude_principal,
  );
  const sentences = new Set([
    ...(call.would_reasons ?? call.reasons).map(({ message }) => message),
    ...special.map(describeRequirement),
  ]);
  if (sentences.size === 0) return null;
  return (
    <Section
      title={`Why it ${call.would ? "would have been" : "was"} ${VERBS[call.would ?? call.decision] ?? "refused"}`}
      aside={<p className="text-xs text-muted">Policy version {call.policy_version}</p>}
    >
      <Card>
        <Paged items={[...sentences]} size={10} unit="reasons">
          {(shown) => (
            <ul className="divide-y">
              {shown.map((sentence) => (
                <li key={sentence} className="px-4 py-2.5 wrap-anywhere">
                  <OutsideText>{sentence}</OutsideText>
                </li>
              ))}
            </ul>
          )}
        </Paged>
      </Card>
    </Section>
  );
}
