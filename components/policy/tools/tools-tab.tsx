"use client";

import { Wrench } from "lucide-react";
import type { ReactNode } from "react";
import { Badge } from "@/components/ui/badge";
import type { Policy } from "@/lib/core/schema/policy";
import { agentsOf, withoutTool } from "../edits";
import { EntryList } from "../entry-list";
import { FormTab } from "../form-tab";
import { APPROVALS, approvalOf, EFFECTS } from "./describe-tool";
import { StartersDialog } from "./starters-dialog";
import { ToolForm } from "./tool-form";

function describeRemoval(policy: Policy, name: string): string {
  const onlyForIt = [...(policy.rules ?? []), ...(policy.limits ?? [])]
    .filter(({ tools }) => tools?.every((tool) => tool === name))
    .map(({ id }) => id);
  const alsoGone =
    onlyForIt.length > 0 ? ` These are for no other tool and go with it: ${onlyForIt.join(", ")}.` : "";
  return `Calls to it will be denied. It is taken off every agent, rule and limit, and its own allowlist entries are removed.${alsoGone}`;
}

export function ToolsTab(): ReactNode {
  return (
    <FormTab>
      {(draft) => (
        <EntryList
          draft={draft}
          noun="tool"
          icon={Wrench}
          intro="A call to any tool that is not listed here is denied."
          empty="Add one, begin with a starter, or let your agent try its tools and add them from Suggestions."
          actions={<StartersDialog draft={draft} />}
          form={(editing, name) => <ToolForm editing={editing} previous={name} />}
          entries={Object.entries(draft.policy.tools).map(([name, tool]) => ({
            name,
            path: ["tools", name],
            value: tool,
            saved: draft.base.tools[name],
            badges: <Badge>{EFFECTS[tool.effect]}</Badge>,
            details: [
              tool.description,
              APPROVALS[approvalOf(tool)],
              agentsOf(draft.policy, name).join(", ") || "No agent has it",
            ]
              .filter(Boolean)
              .join(" · "),
            removal: describeRemoval(draft.policy, name),
            remove: () => draft.set(withoutTool(draft.policy, name)),
          }))}
        />
      )}
    </FormTab>
  );
}
