import { type ReactNode, useLayoutEffect, useRef, useState } from "react";
import type { Topic } from "@/components/data/queries";
import { useChange } from "@/components/data/use-change";
import { Dialog, DialogActions } from "./dialog";
import { Form, SubmitButton } from "./form";
import { ErrorNotice } from "./notice";

interface ConfirmDialogProps<Values> {
  trigger: ReactNode;
  title: string;
  /** What it is for, where the title follows what is chosen in it. */
  meaning?: string;
  description: ReactNode;
  wide?: boolean;
  confirm: string;
  variant?: "primary" | "danger";
  topic: Topic;
  onConfirm: (values: Values) => Promise<unknown>;
  /** Fields whose values go to `onConfirm`. */
  children?: ReactNode;
}

/**
 * Asks before a change, and stays open with the cause if it is refused. Its title is its meaning: if that changes
 * while it is open, as from "Enable" to "Disable", it goes on asking and doing what it was opened for.
 */
export function ConfirmDialog<Values>(props: ConfirmDialogProps<Values>): ReactNode {
  const [open, setOpen] = useState(false);
  const last = useRef(props);
  const meaningOf = ({ meaning, title }: typeof props): string => meaning ?? title;
  const meant = open && meaningOf(last.current) !== meaningOf(props) ? last.current : props;
  useLayoutEffect(() => {
    last.current = meant;
  });
  const { confirm, variant = "danger", topic, onConfirm, children, ...dialog } = meant;
  const change = useChange(topic, onConfirm);

  function toggle(next: boolean): void {
    change.reset();
    setOpen(next);
  }

  return (
    <Dialog {...dialog} trigger={props.trigger} open={open} onOpenChange={toggle}>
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
