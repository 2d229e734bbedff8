import type { LucideIcon } from "lucide-react";
import { type ReactNode, useState } from "react";
import { OutsideText } from "@/components/ui/outside-text";
import type { Consequence, Policy } from "@/lib/core/schema/policy";
import { EntryList } from "../entry-list";
import type { Editing } from "../form/entry-dialog";
import { EntryForm, FormRow } from "../form/entry-form";
import { NameField, TextField } from "../form/fields";
import { ToolsField } from "../form/tools-field";
import { FormTab } from "../form-tab";

/** What rules, waivers and limits all have. */
type Listed = Pick<Consequence, "id" | "description" | "tools">;

export interface OwnFieldsProps<Item> {
  policy: Policy;
  item: Partial<Item>;
  change: (changes: Partial<Item>) => void;
}

/** What sets them apart. */
export interface SectionKind<Item> {
  section: "rules" | "waivers" | "limits";
  noun: string;
  icon: LucideIcon;
  intro: string;
  empty: string;
  removal: string;
  exampleId: string;
  /** Whether one without `tools` is a mistake, rather than for all of them. */
  needsTools?: boolean;
  blank: Partial<Item>;
  isStarted: (item: Partial<Item>) => boolean;
  badge?: (item: Item) => ReactNode;
  describe: (item: Item) => ReactNode;
  Fields: (props: OwnFieldsProps<Item>) => ReactNode;
}

interface ItemFormProps<Item> {
  kind: SectionKind<Item>;
  editing: Editing;
  previous?: string;
}

function ItemForm<Item extends Listed>({ kind, editing, previous }: ItemFormProps<Item>): ReactNode {
  const { policy } = editing.draft;
  const items: Listed[] = policy[kind.section] ?? [];
  const index = previous === undefined ? items.length : items.findIndex(({ id }) => id === previous);
  const [item, setItem] = useState((items[index] ?? kind.blank) as Item);
  const change = (changes: Partial<Listed>): void => setItem({ ...item, ...changes });
  // The server checks a condition only in an entry that is otherwise whole.
  const whole = {
    ...item,
    id: item.id ?? `unnamed ${kind.noun}`,
    ...(kind.needsTools && { tools: item.tools ?? [] }),
  };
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
          placeholder={kind.section === "waivers" ? "Why this is safe" : "Shown with the reason"}
          value={item.description}
          onChange={(description) => change({ description })}
        />
      </FormRow>
      <ToolsField
        label="Tools"
        at="tools"
        hint={kind.needsTools ? undefined : `With none ticked, the ${kind.noun} is for all tools.`}
        policy={policy}
        value={item.tools}
        onChange={(tools) => change({ tools })}
      />
      <kind.Fields policy={policy} item={item} change={change} />
    </EntryForm>
  );
}

export function SectionTab<Item extends Listed>({ kind }: { kind: SectionKind<Item> }): ReactNode {
  const { section } = kind;
  return (
    <FormTab>
      {(draft) => {
        const items: Listed[] = draft.policy[section] ?? [];
        const saved = new Map<string, Listed>(draft.base[section]?.map((item) => [item.id, item]));
        return (
          <EntryList
            {...kind}
            draft={draft}
            form={(editing, id) => <ItemForm kind={kind} editing={editing} previous={id} />}
            entries={items.map((item, index) => ({
              name: item.id,
              path: [section, index],
              value: item,
              saved: saved.get(item.id),
              badges: kind.badge?.(item as Item),
              details: (
                <>
                  <p className="text-ink">{kind.describe(item as Item)}</p>
                  <OutsideText>
                    {[item.description, item.tools?.join(", ") ?? "All tools"].filter(Boolean).join(" · ")}
                  </OutsideText>
                </>
              ),
              removal: () => kind.removal,
              without() {
                const rest = items.toSpliced(index, 1);
                return { ...draft.policy, [section]: rest.length > 0 ? rest : undefined };
              },
            }))}
          />
        );
      }}
    </FormTab>
  );
}
