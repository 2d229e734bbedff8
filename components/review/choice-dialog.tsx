import type { LucideIcon } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Button } from "@/components/ui/button";
import { Textarea } from "@/components/ui/controls";
import { Dialog, DialogActions } from "@/components/ui/dialog";
import { Field } from "@/components/ui/field";
import { Form, SubmitButton } from "@/components/ui/form";
import { ErrorNotice, Notice } from "@/components/ui/notice";
import type { Choice, Deciding } from "./use-decision";
import { useKeys } from "./use-keys";

export const NOTE_LENGTH = 4000;

interface ChoiceDialogProps<Values> {
  deciding: Deciding;
  decision: Choice["decision"];
  button: { label: string; icon: LucideIcon; key: string };
  title: string;
  description: string;
  choose: (values: Values) => Omit<Choice, "decision">;
  children?: ReactNode;
}

/** A decision with something more to say. It stays open, with all that was typed, if the server refuses. */
export function ChoiceDialog<Values>(props: ChoiceDialogProps<Values>): ReactNode {
  const { deciding, decision, button, title, description, choose, children } = props;
  const [open, setOpen] = useState(false);
  const blocked = decision === "approve" && deciding.changed;
  function toggle(next: boolean): void {
    if (!deciding.busy) deciding.clearError();
    setOpen(next);
  }
  useKeys({ [button.key]: !blocked && (() => toggle(true)) });
  return (
    <Dialog
      open={open}
      onOpenChange={toggle}
      title={title}
      description={description}
      trigger={
        <Button variant="ghost" size="small" title={`${title} (${button.key})`} disabled={blocked}>
          <button.icon />
          <span className="max-xl:sr-only">{button.label}</span>
        </Button>
      }
    >
      <Form<Values>
        onSubmit={(values) => deciding.decide({ decision, ...choose(values) }, () => setOpen(false))}
      >
        {children}
        <Field label="Note for the agent (optional)">
          <Textarea
            rows={1}
            maxLength={NOTE_LENGTH}
            className="field-sizing-content max-h-32"
            value={deciding.comment}
            onChange={(event) => deciding.setComment(event.target.value)}
          />
        </Field>
        {blocked ? (
          <Notice tone="warning" role="alert">
            Another reviewer has changed the arguments. Close this and read them again.
          </Notice>
        ) : (
          <ErrorNotice error={deciding.error} />
        )}
        <DialogActions>
          <SubmitButton
            variant={decision === "deny" ? "danger" : "primary"}
            busy={deciding.busy}
            disabled={blocked}
          >
            {title}
          </SubmitButton>
        </DialogActions>
      </Form>
    </Dialog>
  );
}
