import { type ReactNode, useState } from "react";
import { isSame } from "@/lib/core/json/is-same";
import { approvalOf } from "@/lib/core/policy/approval-of";
import { RESOURCE_VARIABLES, type ToolPolicy } from "@/lib/core/schema/policy";
import { agentsOf, withTool, withToolFor } from "../edits";
import { ConditionField } from "../form/condition-field";
import { DurationField } from "../form/duration-field";
import type { Editing } from "../form/entry-dialog";
import { EntryForm, FormGroup, FormRow } from "../form/entry-form";
import { CheckField, ChoiceField, ListField, NameField, NamesField, TextField } from "../form/fields";
import { QuotedNameNotice } from "../form/quoted-name-notice";
import { ReviewerFields } from "../form/reviewer-fields";
import { LeftBehind } from "../left-behind";
import { APPROVALS, EFFECTS } from "./describe-tool";
import { DestinationsField } from "./destinations-field";
import { HeadlineField } from "./headline-field";
import { SchemaField } from "./schema-field";

const RESOURCE_EXAMPLES = {
  "Only records of the principal's tenant": "resource.tenant == principal.tenant",
  "Only the principal's own records": "resource.owner == principal.id",
};

interface GroupProps {
  tool: ToolPolicy;
  change: (changes: Partial<ToolPolicy>) => void;
}

function ArgumentFields({ tool, change }: GroupProps): ReactNode {
  return (
    <FormGroup title="Arguments">
      <SchemaField
        label="JSON Schema"
        at="args"
        hint="As JSON or YAML. Without one, any arguments are accepted."
        value={tool.args}
        onChange={(args) => change({ args })}
      />
      <DestinationsField
        label="Destinations"
        at="destinations"
        hint="The arguments that are checked against the allowlist, such as /to or /items/*/url."
        value={tool.destinations}
        onChange={(destinations) => change({ destinations })}
      />
      {!tool.internal && (
        <ListField
          label="Not destinations"
          at="not_destinations"
          placeholder="None"
          hint="Arguments that may look like a link or an address but send nothing anywhere, as in /path, /items/*/uid."
          value={tool.not_destinations}
          onChange={(not_destinations) => change({ not_destinations })}
        />
      )}
      <FormRow>
        <CheckField
          label="Internal"
          at="internal"
          hint="Its arguments stay in the organisation, so only these destinations are checked."
          value={tool.internal}
          onChange={(internal) => change({ internal })}
        />
        <CheckField
          label="Trusted output"
          at="output"
          hint="Only for a system of record that outsiders cannot write to."
          value={tool.output === "trusted"}
          onChange={(trusted) => change({ output: trusted ? "trusted" : undefined })}
        />
      </FormRow>
    </FormGroup>
  );
}

function ApprovalFields({ tool, change }: GroupProps): ReactNode {
  return (
    <FormGroup title="People">
      <ChoiceField
        label="Approval"
        at="approval"
        labels={APPROVALS}
        value={approvalOf(tool)}
        onChange={(approval) => change({ approval })}
      />
      {tool.approval === "ungrounded" && (
        <ListField
          label="Guarded arguments"
          at="guard"
          placeholder="All of them"
          hint="Those that must come from trusted text, as in /to, /amount. The model chooses the rest."
          value={tool.guard}
          onChange={(guard) => change({ guard })}
        />
      )}
      <ReviewerFields
        at="reviewers"
        value={tool.reviewers ?? {}}
        onChange={(changes) => {
          const reviewers = { ...tool.reviewers, ...changes };
          change({ reviewers: isSame(reviewers, {}) ? undefined : reviewers });
        }}
      />
      <FormRow>
        <DurationField
          label="Time to decide"
          at="expires_in"
          fallback={3600}
          value={tool.expires_in}
          onChange={(expires_in) => change({ expires_in })}
        />
        <DurationField
          label="Time to run once approved"
          at="redeem_within"
          fallback={900}
          value={tool.redeem_within}
          onChange={(redeem_within) => change({ redeem_within })}
        />
      </FormRow>
    </FormGroup>
  );
}

function ResourceFields({ tool, change }: GroupProps): ReactNode {
  return (
    <FormGroup title="Records">
      <ConditionField
        label="Resource rule"
        at="resource"
        hint="Optional. Must hold for the record that the call is about to touch."
        variables={RESOURCE_VARIABLES}
        examples={RESOURCE_EXAMPLES}
        value={tool.resource}
        onChange={(resource) => change({ resource })}
      />
      <ListField
        label="Fields"
        at="fields"
        placeholder={tool.fields ? "None" : "All of them"}
        hint="All that the executor may hand back, as in id, total, due."
        value={tool.fields}
        onChange={(fields) => change({ fields })}
      />
    </FormGroup>
  );
}

interface ToolFormProps {
  editing: Editing;
  previous?: string;
}

export function ToolForm({ editing, previous }: ToolFormProps): ReactNode {
  const { policy } = editing.draft;
  const [name = "", setName] = useState(previous);
  const [tool, setTool] = useState<ToolPolicy>(
    (previous ? policy.tools[previous] : undefined) ?? { effect: "write" },
  );
  const [agents = [], setAgents] = useState<string[] | undefined>(agentsOf(policy, previous));
  const change: GroupProps["change"] = (changes) => setTool({ ...tool, ...changes });
  const candidate = withToolFor(withTool(policy, previous, [name, tool]), name, agents);
  const byPattern = name ? agentsOf(withToolFor(candidate, name, []), name) : [];

  return (
    <EntryForm editing={editing} candidate={candidate} path={["tools", name]} started={name !== ""}>
      <FormRow>
        <NameField
          label="Name"
          placeholder="send_email"
          hint={
            previous
              ? "The whole policy follows a new name. Keys and kill switches do not."
              : "As the agent calls it, or a pattern such as mcp__tracker__get_*."
          }
          taken={name !== previous && Object.hasOwn(policy.tools, name)}
          value={name}
          onChange={setName}
        />
        <ChoiceField
          label="Effect"
          at="effect"
          hint="Sending is anything that reaches someone else."
          labels={EFFECTS}
          value={tool.effect}
          onChange={(effect) => change({ effect })}
        />
      </FormRow>
      {previous && name !== previous && <QuotedNameNotice policy={candidate} name={previous} />}
      <LeftBehind before={policy} after={candidate} />
      <TextField
        label="Description"
        at="description"
        placeholder="Shown to the reviewer"
        value={tool.description}
        onChange={(description) => change({ description, described_by: undefined })}
      />
      <HeadlineField tool={previous} value={tool.headline} onChange={(headline) => change({ headline })} />
      <NamesField
        label="Agents that may call it"
        names={Object.keys(policy.agents)}
        fixed={byPattern}
        hintFor={(agent) => byPattern.includes(agent) && "Has it through a pattern"}
        value={agents}
        onChange={setAgents}
      />
      <ArgumentFields tool={tool} change={change} />
      <ApprovalFields tool={tool} change={change} />
      <ResourceFields tool={tool} change={change} />
    </EntryForm>
  );
}
