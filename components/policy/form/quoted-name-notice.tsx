import type { ReactNode } from "react";
import { Notice } from "@/components/ui/notice";
import type { Policy } from "@/lib/core/schema/policy";
import { rulesQuoting } from "../edits";

/** For a tool or agent that is about to lose its name. */
export function QuotedNameNotice({ policy, name }: { policy: Policy; name: string }): ReactNode {
  const rules = rulesQuoting(policy, name);
  return (
    rules.length > 0 && (
      <Notice tone="warning" title={`Conditions still say “${name}”`}>
        Edit these too, or they will stop matching: {rules.join(", ")}.
      </Notice>
    )
  );
}
