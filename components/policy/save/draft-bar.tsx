import { type ReactNode, useState } from "react";
import { Button } from "@/components/ui/button";
import { Dialog, DialogActions } from "@/components/ui/dialog";
import type { Draft } from "../draft";
import { ReviewDialog } from "./review-dialog";

function describeDraft({ yaml, conflicts, saved }: Draft): string {
  if (yaml?.unreadable) return "The YAML has an error";
  return conflicts.length > 0 ? `Your draft conflicts with version ${saved.version}` : "Unsaved changes";
}

export function DraftBar({ draft }: { draft: Draft }): ReactNode {
  const [discarding, setDiscarding] = useState(false);
  return (
    <section aria-label="Draft" className="sticky bottom-0 z-20 mt-auto border-t bg-surface">
      <div className="mx-auto flex max-w-5xl items-center gap-2 px-4 py-3 md:px-8">
        <span className="size-1.5 shrink-0 rounded-full bg-warning" />
        <p className="flex-1 font-medium">{describeDraft(draft)}</p>
        <Dialog
          trigger={<Button variant="ghost">Discard</Button>}
          title="Discard the draft?"
          description="Your unsaved edits are lost. The policy in force stays as it is."
          open={discarding}
          onOpenChange={setDiscarding}
        >
          <DialogActions>
            <Button variant="danger" onClick={draft.discard}>
              Discard draft
            </Button>
          </DialogActions>
        </Dialog>
        <ReviewDialog draft={draft} />
      </div>
    </section>
  );
}
