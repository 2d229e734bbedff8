import type { LucideIcon } from "lucide-react";
import { type KeyboardEvent, type ReactNode, useState } from "react";
import { Button } from "@/components/ui/button";
import { Textarea } from "@/components/ui/controls";
import { Dialog, DialogActions } from "@/components/ui/dialog";
import { Field } from "@/components/ui/field";
import { Form, SubmitButton } from "@/components/ui/form";
import { ErrorNotice, Notice } from "@/components/ui/notice";
import { StickyFooter } from "@/components/ui/sticky-footer";
import type { Review } from "@/lib/core/schema/call";
import type { Unseen } from "./unseen";
import { UnseenNotice } from "./unseen-notice";
import type { Choice, Deciding } from "./use-decision";
import { useKeys } from "./use-keys";

export const NOTE_LENGTH = 4000;

/** What every choice needs to know of the page. */
export interface ChoiceProps {
  review: Review;
  deciding: Deciding;
  unseen: Unseen[];
}

interface ChoiceDialogProps<Values> extends ChoiceProps {
  decision: Choice["decision"];
  button: { label: string; icon: LucideIcon; key: string };
  /** Without it there is no button, but a dialog that is open stays so. */
  isAvailable?: boolean;
  title: string;
  description: string;
  choose: (values: Values) => Omit<Choice, "decision">;
  /** When it is cancelled or done, and not when it is left in order to read the page. */
  onDiscard?: () => void;
  children?: ReactNode;
}

/** A decision with something more to say. It stays open, with all that was typed, whatever becomes of the call. */
export function ChoiceDialog<Values>(props: ChoiceDialogProps<Values>): ReactNode {
  const {
    review,
    deciding,
    unseen,
    decision,
    button,
    isAvailable = true,
    title,
    description,
    choose,
    onDiscard,
    children,
  } = props;
  const [open, setOpen] = useState(false);
  const whyNot =
    deciding.whyNot(decision) ??
    (isAvailable || deciding.busy ? undefined : "This choice is no longer open for this call.");
  const canOpen = deciding.isSettled && !whyNot;
  function toggle(next: boolean): void {
    deciding.clearError();
    if (!next && !whyNot) onDiscard?.();
    setOpen(next);
  }
  // Pressed a moment too late, the key still opens it: what is typed next must not act as shortcuts.
  useKeys({ [button.key]: (canOpen || !review.can_deny) && (() => toggle(true)) });
  return (
    <Dialog
      open={open}
      onOpenChange={toggle}
      title={title}
      description={description}
      trigger={
        isAvailable &&
        review.can_deny && (
          <Button
            variant="ghost"
            size="small"
            title={`${title} (${button.key})`}
            disabled={!canOpen}
            className="max-xl:h-10 max-xl:flex-col max-xl:gap-0 max-xl:px-1.5 max-xl:text-[0.6875rem] max-xl:leading-4"
          >
            <button.icon />
            {button.label}
          </Button>
        )
      }
    >
      <Form<Values>
        onSubmit={(values) =>
          deciding.decide({ decision, ...choose(values) }, () => {
            onDiscard?.();
            setOpen(false);
          })
        }
      >
        {/* biome-ignore lint/a11y/noStaticElementInteractions: it only keeps a plain Enter in a field from deciding */}
        <div className="contents" onKeyDown={ignorePlainEnter}>
          {children}
        </div>
        <Field label="Note for the agent (optional)">
          <Textarea
            rows={1}
            maxLength={NOTE_LENGTH}
            className="field-sizing-content max-h-32"
            value={deciding.comment}
            onChange={(event) => deciding.setComment(event.target.value)}
          />
        </Field>
        <StickyFooter>
          {whyNot ? (
            <Notice tone="warning" role="alert">
              {whyNot} Nothing has been sent, and what you typed is kept.
            </Notice>
          ) : (
            <>
              <ErrorNotice error={deciding.error} />
              {decision === "approve" && (
                <UnseenNotice unseen={unseen} onShow={() => deciding.busy || setOpen(false)} />
              )}
            </>
          )}
          <DialogActions dismiss={whyNot ? "Back to the call" : undefined}>
            <SubmitButton
              variant={decision === "deny" ? "danger" : "primary"}
              busy={deciding.busy}
              disabled={whyNot !== undefined}
            >
              {title}
            </SubmitButton>
          </DialogActions>
        </StickyFooter>
      </Form>
    </Dialog>
  );
}

function ignorePlainEnter(event: KeyboardEvent): void {
  const isPlain = event.key === "Enter" && !event.ctrlKey && !event.metaKey;
  if (isPlain && (event.target instanceof HTMLInputElement || event.target instanceof HTMLSelectElement))
    event.preventDefault();
}
