import { type LucideIcon, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Badge } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { Input } from "@/components/ui/controls";
import { Dialog, DialogActions } from "@/components/ui/dialog";
import { EmptyState } from "@/components/ui/empty-state";
import { OutsideText } from "@/components/ui/outside-text";
import { RowAction } from "@/components/ui/table";
import { isSame } from "@/lib/core/json/is-same";
import { pointerTo } from "@/lib/core/json/parse-with";
import type { Policy } from "@/lib/core/schema/policy";
import { remarksUnder, usePolicyCheck } from "./check";
import type { Draft } from "./draft";
import { type Editing, EntryDialog } from "./form/entry-dialog";
import { undone } from "./merge";
import { Remarks } from "./remarks";
import { UndoNotice } from "./undo-notice";

const SEARCH_FROM = 10;

export interface Entry {
  name: string;
  path: PropertyKey[];
  value: unknown;
  /** The same entry in the policy in force. */
  saved: unknown;
  badges?: ReactNode;
  details: ReactNode;
  /** A button beside Edit. */
  action?: ReactNode;
  /** What removing it does. Asked only then, since it can take a pass over the policy. */
  removal: () => string;
  /** The draft without it. */
  without: () => Policy;
}

interface EntryListProps {
  draft: Draft;
  noun: string;
  icon: LucideIcon;
  intro: string;
  empty: string;
  actions?: ReactNode;
  entries: Entry[];
  /** The form for an entry, or for a new one. */
  form: (editing: Editing, name?: string) => ReactNode;
}

function RemoveButton({ entry, onRemove }: { entry: Entry; onRemove: () => void }): ReactNode {
  const [open, setOpen] = useState(false);
  return (
    <Dialog
      trigger={<RowAction icon={Trash2} label="Remove" aria-label={`Remove ${entry.name}`} />}
      title={`Remove ${entry.name}?`}
      description={open && entry.removal()}
      open={open}
      onOpenChange={setOpen}
    >
      <DialogActions>
        <Button
          variant="danger"
          onClick={() => {
            setOpen(false);
            onRemove();
          }}
        >
          Remove from draft
        </Button>
      </DialogActions>
    </Dialog>
  );
}

/** One section of the draft: its tools, agents, rules, waivers or limits. */
export function EntryList({ draft, noun, entries, form, ...text }: EntryListProps): ReactNode {
  const check = usePolicyCheck(draft.policy);
  const [search, setSearch] = useState("");
  const [removed, setRemoved] = useState<{ name: string; before: Policy; after: Policy }>();
  const shown = entries.filter(({ name }) => name.toLowerCase().includes(search.trim().toLowerCase()));

  function remove({ name, without }: Entry): void {
    const after = without();
    setRemoved({ name, before: draft.policy, after });
    draft.set(after);
  }

  return (
    <>
      <div className="flex flex-wrap items-center gap-2">
        <p className="w-full text-muted sm:w-auto sm:flex-1">{text.intro}</p>
        {(entries.length >= SEARCH_FROM || search) && (
          <Input
            type="search"
            aria-label={`Find a ${noun}`}
            placeholder="Find by name"
            className="sm:w-44"
            value={search}
            onChange={(event) => setSearch(event.target.value)}
          />
        )}
        {text.actions}
        <EntryDialog draft={draft} noun={noun}>
          {form}
        </EntryDialog>
      </div>
      <Card>
        {shown.length === 0 ? (
          <EmptyState icon={text.icon} title={search ? "Nothing matches" : `No ${noun}s yet`}>
            {search ? "Try a shorter part of the name." : text.empty}
          </EmptyState>
        ) : (
          <ul aria-label={`The draft's ${noun}s`} className="divide-y">
            {shown.map((entry) => (
              <li key={entry.name} className="flex flex-wrap items-start justify-end gap-1 py-3 pr-2 pl-4">
                <div className="flex min-w-0 flex-1 flex-col gap-0.5 wrap-anywhere max-sm:basis-full">
                  <div className="flex flex-wrap items-center gap-x-2 gap-y-1">
                    <span className="font-semibold">
                      <OutsideText>{entry.name}</OutsideText>
                    </span>
                    {entry.badges}
                    {!isSame(entry.value, entry.saved) && (
                      <Badge tone="accent">{entry.saved ? "Edited" : "New"}</Badge>
                    )}
                  </div>
                  <div className="text-muted">{entry.details}</div>
                  <Remarks check={remarksUnder(check, pointerTo(entry.path))} />
                </div>
                {entry.action && <div className="mr-auto sm:mr-1">{entry.action}</div>}
                <EntryDialog draft={draft} noun={noun} name={entry.name}>
                  {(editing) => form(editing, entry.name)}
                </EntryDialog>
                <RemoveButton entry={entry} onRemove={() => remove(entry)} />
              </li>
            ))}
          </ul>
        )}
      </Card>
      {removed && !entries.some(({ name }) => name === removed.name) && (
        <UndoNotice name={removed.name} onUndo={() => draft.set(undone(removed, draft.policy))} />
      )}
    </>
  );
}
