import { type ReactNode, useState } from "react";
import type { Topic } from "@/components/data/queries";
import { useChange } from "@/components/data/use-change";
import { Dialog, DialogActions } from "./dialog";
import { Form, SubmitButton } from "./form";
import { ErrorNotice } from "./notice";

interface ConfirmDialogProps<Values> {
  trigger: ReactNode;
  title: string;
  description: ReactNode;
  confirm: string;
  variant?: "primary" | "danger";
  topic: Topic;
  onConfirm: (values: Values) => Promise<unknown>;
  /** Fields whose values go to `onConfirm`. */
  children?: ReactNode;
}

/** Asks before a change, and stays open with the cause if it is refused. */
export function ConfirmDialog<Values>(props: ConfirmDialogProps<Values>): ReactNode {
  const { confirm, variant = "danger", topic, onConfirm, children, ...dialog } = props;
  const [open, setOpen] = useState(false);
  const change = useChange(topic, onConfirm);

  function toggle(next: boolean): void {
    change.reset();
    setOpen(next);
  }

  return (
    <Dialog {...dialog} open={open} onOpenChange={toggle}>
      <Form<Values> onSubmit={(values) => change.mutate(values, { onSuccess: () => setOpen(false) })}>
        {children}
        <ErrorNotice error={change.error} />
        <DialogActions>
          <SubmitButton variant={variant} busy={change.isPending}>
            {confirm}
          </SubmitButton>
        </DialogActions>
      </Form>
    </Dialog>
  );
}
