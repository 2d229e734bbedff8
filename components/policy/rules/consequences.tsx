import type { LucideIcon } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Badge } from "@/components/ui/badge";
import type { Consequence } from "@/lib/core/schema/policy";
import { EntryList } from "../entry-list";
import type { Editing } from "../form/entry-dialog";
import { EntryForm, FormRow } from "../form/entry-form";
import { ChoiceField, NameField, NamesField, TextField } from "../form/fields";
import { ReviewerFields } from "../form/reviewer-fields";
import { FormTab } from "../form-tab";

const OUTCOMES: Record<Consequence["then"], string> = { ask: "Ask a person", deny: "Deny the call" };
const NO_REVIEWERS = { group: undefined, quorum: undefined, exclude_principal: undefined };

export interface OwnFieldsProps<Item> {
  item: Partial<Item>;
  change: (changes: Partial<Item>) => void;
}

/** What sets rules and limits apart. */
export interface ConsequenceKind<Item> {
  section: "rules" | "limits";
  noun: string;
  icon: LucideIcon;
  intro: string;
  empty: string;
  exampleId: string;
  blank: Partial<Item>;
  isStarted: (item: Partial<Item>) => boolean;
  describe: (item: Item) => ReactNode;
  Fields: (props: OwnFieldsProps<Item>) => ReactNode;
}

interface ConsequenceFormProps<Item> {
  kind: ConsequenceKind<Item>;
  editing: Editing;
  previous?: string;
}

function ConsequenceForm<Item extends Consequence>({
  kind,
  editing,
  previous,
}: ConsequenceFormProps<Item>): ReactNode {
  const { policy } = editing.draft;
  const items: Consequence[] = policy[kind.section] ?? [];
  const index = previous === undefined ? items.length : items.findIndex(({ id }) => id === previous);
  const [item, setItem] = useState((items[index] ?? kind.blank) as Item);
  const change = (changes: Partial<Consequence>): void => setItem({ ...item, ...changes });
  // The server checks a condition only in an entry that is otherwise whole.
  const whole = { ...item, id: item.id ?? `unnamed ${kind.noun}` };
  const candidate = { ...policy, [kind.section]: items.toSpliced(index, 1, whole) };

  return (
    <EntryForm
      editing={editing}
      candidate={candidate}
      path={[kind.section, index]}
      started={kind.isStarted(item)}
    >
      <FormRow>
        <NameField
          label="Name"
          placeholder={kind.exampleId}
          taken={item.id !== previous && items.some(({ id }) => id === item.id)}
          value={item.id}
          onChange={(id) => change({ id })}
        />
        <TextField
          label="Description"
          at="description"
          placeholder="Shown with the reason"
          value={item.description}
          onChange={(description) => change({ description })}
        />
      </FormRow>
      <NamesField
        label="Tools"
        at="tools"
        hint={`With none ticked, the ${kind.noun} is for all tools.`}
        names={Object.keys(policy.tools)}
        value={item.tools}
        onChange={(tools) => change({ tools })}
      />
      <kind.Fields item={item} change={change} />
      <ChoiceField
        label="Then"
        at="then"
        labels={OUTCOMES}
        value={item.then}
        onChange={(then) => change({ then, ...(then === "deny" && NO_REVIEWERS) })}
      />
      {item.then === "ask" && <ReviewerFields value={item} onChange={change} />}
    </EntryForm>
  );
}

export function ConsequencesTab<Item extends Consequence>({
  kind,
}: {
  kind: ConsequenceKind<Item>;
}): ReactNode {
  const { section } = kind;
  return (
    <FormTab>
      {(draft) => {
        const items: Consequence[] = draft.policy[section] ?? [];
        const saved = new Map(draft.base[section]?.map((item) => [item.id, item]));
        return (
          <EntryList
            {...kind}
            draft={draft}
            form={(editing, id) => <ConsequenceForm kind={kind} editing={editing} previous={id} />}
            entries={items.map((item, index) => ({
              name: item.id,
              path: [section, index],
              value: item,
              saved: saved.get(item.id),
              badges: <Badge tone={item.then === "deny" ? "danger" : "warning"}>{OUTCOMES[item.then]}</Badge>,
              details: (
                <>
                  <p className="text-ink">{kind.describe(item as Item)}</p>
                  {[item.description, item.tools?.join(", ") ?? "All tools"].filter(Boolean).join(" · ")}
                </>
              ),
              removal: "It will no longer hold or deny any call.",
              remove() {
                const rest = items.toSpliced(index, 1);
                draft.set({ ...draft.policy, [section]: rest.length > 0 ? rest : undefined });
              },
            }))}
          />
        );
      }}
    </FormTab>
  );
}
