import { type ReactNode, useState } from "react";
import { useChange } from "@/components/data/use-change";
import { Dialog, DialogActions } from "@/components/ui/dialog";
import { Form, SubmitButton } from "@/components/ui/form";
import { ErrorNotice } from "@/components/ui/notice";
import type { CreatedKey } from "@/lib/core/schema/key";
import { ShownOnce } from "./shown-once";

interface MintDialogProps<Values> {
  trigger: ReactNode;
  title: string;
  description: string;
  confirm: string;
  mint: (values: Values) => Promise<Pick<CreatedKey, "name" | "key">>;
  /** The words around a secret that is not an API key. */
  shown?: { title: string; description: string; warning: string };
  children: ReactNode;
}

/** A form whose answer is a new key, which it shows until it is closed. */
export function MintDialog<Values>(props: MintDialogProps<Values>): ReactNode {
  const [open, setOpen] = useState(false);
  const mint = useChange("control", props.mint);
  return (
    <Dialog
      trigger={props.trigger}
      title={mint.data ? (props.shown?.title ?? "Copy your key") : props.title}
      description={mint.data ? (props.shown?.description ?? "Send it as a bearer token.") : props.description}
      showsOnce={mint.isSuccess}
      open={open}
      onOpenChange={(next) => {
        mint.reset();
        setOpen(next);
      }}
    >
      {mint.data ? (
        <>
          <ShownOnce label={mint.data.name} text={mint.data.key} warning={props.shown?.warning} />
          <DialogActions dismiss="Done" />
        </>
      ) : (
        <Form<Values> onSubmit={(values) => mint.mutate(values)}>
          {props.children}
          <ErrorNotice error={mint.error} />
          <DialogActions>
            <SubmitButton busy={mint.isPending}>{props.confirm}</SubmitButton>
          </DialogActions>
        </Form>
      )}
    </Dialog>
  );
}
