"use client";

import { Wrench } from "lucide-react";
import type { ReactNode } from "react";
import { Badge } from "@/components/ui/badge";
import { approvalOf } from "@/lib/core/policy/approval-of";
import { declaredAs, overlaps } from "@/lib/core/policy/tool-patterns";
import type { Policy } from "@/lib/core/schema/policy";
import { agentsOf, withoutTool } from "../edits";
import { EntryList } from "../entry-list";
import { FormTab } from "../form-tab";
import { APPROVALS, EFFECTS } from "./describe-tool";
import { StartersDialog } from "./starters-dialog";
import { ToolForm } from "./tool-form";

function describeRemoval(policy: Policy, name: string): string {
  const rest = withoutTool(policy, name);
  const gone = (["rules", "waivers", "limits"] as const).flatMap((section) => {
    const kept = new Set(rest[section]?.map(({ id }) => id));
    return (policy[section] ?? []).map(({ id }) => id).filter((id) => !kept.has(id));
  });
  const alsoGone = gone.length > 0 ? ` These are for no other tool and go with it: ${gone.join(", ")}.` : "";
  const pattern = declaredAs(rest.tools, name);
  const fate = pattern ? `Calls to it will fall under “${pattern}”.` : "Calls to it will be denied.";
  return `${fate} It is taken off every agent and waiver that names it, and its own allowlist entries and data exemptions are removed.${alsoGone}`;
}

function describeWaivers({ waivers = [] }: Policy, name: string): string | false {
  const ids = waivers.filter(({ tools }) => tools.some((tool) => overlaps(tool, name))).map(({ id }) => id);
  return ids.length > 0 && `${ids.length === 1 ? "Waiver" : "Waivers"}: ${ids.join(", ")}`;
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
              tool.described_by ? undefined : tool.description,
              APPROVALS[approvalOf(tool)],
              describeWaivers(draft.policy, name),
              agentsOf(draft.policy, name).join(", ") || "No agent has it",
            ]
              .filter(Boolean)
              .join(" · "),
            removal: () => describeRemoval(draft.policy, name),
            without: () => withoutTool(draft.policy, name),
          }))}
        />
      )}
    </FormTab>
  );
}
