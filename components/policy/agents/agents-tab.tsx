"use client";

import { Bot } from "lucide-react";
import { type ReactNode, useState } from "react";
import { withAgent, withoutAgent } from "../edits";
import { EntryList } from "../entry-list";
import type { Editing } from "../form/entry-dialog";
import { EntryForm } from "../form/entry-form";
import { NameField } from "../form/fields";
import { QuotedNameNotice } from "../form/quoted-name-notice";
import { ToolsField } from "../form/tools-field";
import { FormTab } from "../form-tab";
import { LeftBehind } from "../left-behind";
import { ObservingBadge, ObservingButton, ObservingFields } from "./observing";

function AgentForm({ editing, previous }: { editing: Editing; previous?: string }): ReactNode {
  const { policy } = editing.draft;
  const agent = previous ? policy.agents[previous] : undefined;
  const [name = "", setName] = useState(previous);
  const [tools = [], setTools] = useState(agent?.tools);
  const [until, setUntil] = useState(agent?.observe_until);
  const candidate = withAgent(policy, previous, [name, { ...agent, tools, observe_until: until }]);

  return (
    <EntryForm editing={editing} candidate={candidate} path={["agents", name]} started={name !== ""}>
      <NameField
        label="Name"
        placeholder="support-bot"
        hint={
          previous ? "Keys keep the old name, so a renamed agent needs new ones." : "The name on its app key."
        }
        taken={name !== previous && Object.hasOwn(policy.agents, name)}
        value={name}
        onChange={setName}
      />
      {previous && name !== previous && <QuotedNameNotice policy={candidate} name={previous} />}
      <LeftBehind before={policy} after={candidate} />
      <ToolsField
        label="Tools that it may call"
        at="tools"
        policy={policy}
        value={tools}
        onChange={setTools}
      />
      <ObservingFields until={until} onChange={setUntil} />
    </EntryForm>
  );
}

export function AgentsTab(): ReactNode {
  return (
    <FormTab>
      {(draft) => (
        <EntryList
          draft={draft}
          noun="agent"
          icon={Bot}
          intro="Each agent may call only its own tools. While one is observed, nothing that it does is held or refused."
          empty="Name an agent and choose its tools, or observe it to learn which it needs. Then create a key for it."
          form={(editing, name) => <AgentForm editing={editing} previous={name} />}
          entries={Object.entries(draft.policy.agents).map(([name, agent]) => ({
            name,
            path: ["agents", name],
            value: agent,
            saved: draft.base.agents[name],
            badges: <ObservingBadge until={agent.observe_until} />,
            action: (
              <ObservingButton
                agent={name}
                until={agent.observe_until}
                onChange={(observe_until) =>
                  draft.set(withAgent(draft.policy, name, [name, { ...agent, observe_until }]))
                }
              />
            ),
            details: agent.tools.join(", ") || "No tools",
            removal: () =>
              "All of its calls will be denied, and allowlist entries that are only for it go with it.",
            without: () => withoutAgent(draft.policy, name),
          }))}
        />
      )}
    </FormTab>
  );
}
