import { useIsMutating, useQueryClient } from "@tanstack/react-query";
import { clsx } from "clsx";
import { X } from "lucide-react";
import { Dialog as Radix } from "radix-ui";
import { createContext, type ReactNode, use, useState } from "react";
import { ACTS } from "@/components/data/use-change";
import { Button } from "./button";
import { useHoldSteady } from "./steady";
import { StickyFooter } from "./sticky-footer";

/** Whether someone has tried to leave while an act is under way. */
const KeptWaiting = createContext(false);

interface DialogProps {
  trigger: ReactNode;
  title: string;
  description: ReactNode;
  /** For long forms and diffs. */
  wide?: boolean;
  /** While it shows what cannot be seen again, only a button closes it: Escape may have been meant for the step before. */
  showsOnce?: boolean;
  open: boolean;
  onOpenChange: (open: boolean) => void;
  children: ReactNode;
}

/**
 * A stray click outside does not close it, since it may hold typing. Nothing closes it while an act is under way,
 * since that cannot be called back and its answer must be seen.
 */
export function Dialog(props: DialogProps): ReactNode {
  const { trigger, title, description, wide, showsOnce, open, onOpenChange, children } = props;
  const client = useQueryClient();
  const [triedToLeave, setTriedToLeave] = useState(false);
  useHoldSteady(open);

  function toggle(next: boolean): void {
    const mustWait = !next && client.isMutating({ mutationKey: ACTS }) > 0;
    setTriedToLeave(mustWait);
    if (!mustWait) onOpenChange(next);
  }

  return (
    <Radix.Root open={open} onOpenChange={toggle}>
      {trigger && <Radix.Trigger asChild>{trigger}</Radix.Trigger>}
      <Radix.Portal>
        <Radix.Overlay
          className={clsx(
            "fixed inset-0 z-40 overflow-y-auto bg-scrim px-4 pb-4",
            wide ? "pt-[6dvh]" : "pt-[6dvh] sm:pt-[12dvh]",
          )}
        >
          <Radix.Content
            className={clsx(
              "relative mx-auto flex flex-col gap-4 rounded-xl border bg-surface p-5 shadow-2xl outline-none",
              wide ? "max-w-3xl" : "max-w-md",
            )}
            onInteractOutside={(event) => event.preventDefault()}
            onEscapeKeyDown={(event) => showsOnce && event.preventDefault()}
          >
            <div className="wrap-anywhere">
              <Radix.Title className="pr-8 text-base font-semibold">{title}</Radix.Title>
              <Radix.Description className="mt-1 text-muted">{description}</Radix.Description>
            </div>
            <KeptWaiting value={triedToLeave}>{children}</KeptWaiting>
            <Radix.Close asChild>
              <Button variant="ghost" size="icon" aria-label="Close" className="absolute top-4 right-3">
                <X />
              </Button>
            </Radix.Close>
          </Radix.Content>
        </Radix.Overlay>
      </Radix.Portal>
    </Radix.Root>
  );
}

/** A dialog's last row, which stays in view however long the dialog is. */
export function DialogActions({
  dismiss = "Cancel",
  children,
}: {
  dismiss?: string;
  children?: ReactNode;
}): ReactNode {
  const isUnderWay = useIsMutating({ mutationKey: ACTS }) > 0;
  return (
    <StickyFooter>
      {use(KeptWaiting) && isUnderWay && (
        <p role="status" className="text-xs text-warning">
          This has been sent already and cannot be called back. Waiting for the answer…
        </p>
      )}
      <div className="flex flex-wrap justify-end gap-2">
        <Radix.Close asChild>
          <Button>{dismiss}</Button>
        </Radix.Close>
        {children}
      </div>
    </StickyFooter>
  );
}
