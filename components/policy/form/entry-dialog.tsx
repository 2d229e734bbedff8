import { Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Button } from "@/components/ui/button";
import { Dialog } from "@/components/ui/dialog";
import type { Draft } from "../draft";

export interface Editing {
  /** As it was when the form opened, so that a version saved meanwhile is merged and not overwritten. */
  draft: Draft;
  close: () => void;
}

interface EntryDialogProps {
  draft: Draft;
  noun: string;
  /** The entry to edit. Without it, one is added. */
  name?: string;
  trigger?: ReactNode;
  children: (editing: Editing) => ReactNode;
}

export function EntryDialog({ draft, noun, name, trigger, children }: EntryDialogProps): ReactNode {
  const [opened, setOpened] = useState<Draft>();
  const title = name === undefined ? `Add ${noun}` : `Edit ${name}`;
  const button =
    name === undefined ? (
      <Button>
        <Plus />
        {title}
      </Button>
    ) : (
      <Button variant="ghost" size="small" aria-label={title}>
        Edit
      </Button>
    );
  return (
    <Dialog
      wide
      trigger={trigger ?? button}
      title={title}
      description="Nothing takes effect until you save the draft."
      open={Boolean(opened)}
      onOpenChange={(open) => setOpened(open ? draft : undefined)}
    >
      {opened && children({ draft: opened, close: () => setOpened(undefined) })}
    </Dialog>
  );
}
