import { type ReactNode, useState } from "react";
import { useChange } from "@/components/data/use-change";
import { CopyBlock } from "@/components/ui/copy-block";
import { Dialog, DialogActions } from "@/components/ui/dialog";
import { Form, SubmitButton } from "@/components/ui/form";
import { ErrorNotice, Notice } from "@/components/ui/notice";
import type { CreatedPerson } from "@/lib/core/schema/person";

interface LinkDialogProps<Values> {
  trigger: ReactNode;
  title: string;
  description: string;
  confirm: string;
  onConfirm: (values: Values) => Promise<CreatedPerson>;
  children?: ReactNode;
}

function InvitationLink({ url }: { url: string }): ReactNode {
  return (
    <>
      <CopyBlock label="Invitation link" text={url} />
      {new URL(url).searchParams.has("token") ? (
        <Notice tone="warning">This link is shown only once. Whoever opens it first gets the account.</Notice>
      ) : (
        <Notice>They sign in with single sign-on, under that address.</Notice>
      )}
      <DialogActions dismiss="Done" />
    </>
  );
}

/** Asks for an invitation, then shows its link. */
export function LinkDialog<Values>(props: LinkDialogProps<Values>): ReactNode {
  const [open, setOpen] = useState(false);
  const invite = useChange("control", props.onConfirm);
  const invited = invite.data;

  function toggle(next: boolean): void {
    invite.reset();
    setOpen(next);
  }

  return (
    <Dialog
      trigger={props.trigger}
      title={invited ? "Send this link" : props.title}
      description={
        invited ? `Send it to ${invited.email} yourself. It is good for 7 days.` : props.description
      }
      showsOnce={invite.isSuccess}
      open={open}
      onOpenChange={toggle}
    >
      {invited?.invitation_url ? (
        <InvitationLink url={invited.invitation_url} />
      ) : (
        <Form<Values> onSubmit={(values) => invite.mutate(values)}>
          {props.children}
          <ErrorNotice error={invite.error} />
          <DialogActions>
            <SubmitButton busy={invite.isPending}>{props.confirm}</SubmitButton>
          </DialogActions>
        </Form>
      )}
    </Dialog>
  );
}
