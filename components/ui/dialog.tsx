import { clsx } from "clsx";
import { X } from "lucide-react";
import { Dialog as Radix } from "radix-ui";
import type { ReactNode } from "react";
import { Button } from "./button";

interface DialogProps {
  trigger: ReactNode;
  title: string;
  description: ReactNode;
  /** For long forms and diffs. */
  wide?: boolean;
  open: boolean;
  onOpenChange: (open: boolean) => void;
  children: ReactNode;
}

/** A stray click outside does not close it: it may hold typing, or a key that is shown once. */
export function Dialog({ trigger, title, description, wide, children, ...state }: DialogProps): ReactNode {
  return (
    <Radix.Root {...state}>
      {trigger && <Radix.Trigger asChild>{trigger}</Radix.Trigger>}
      <Radix.Portal>
        <Radix.Overlay
          className={clsx(
            "fixed inset-0 z-40 overflow-y-auto bg-scrim px-4 pb-4",
            wide ? "pt-[6dvh]" : "pt-[14dvh]",
          )}
        >
          <Radix.Content
            className={clsx(
              "relative mx-auto flex flex-col gap-4 rounded-xl border bg-surface p-5 shadow-2xl outline-none",
              wide ? "max-w-3xl" : "max-w-md",
            )}
            onInteractOutside={(event) => event.preventDefault()}
          >
            <div className="wrap-anywhere">
              <Radix.Title className="pr-8 text-base font-semibold">{title}</Radix.Title>
              <Radix.Description className="mt-1 text-muted">{description}</Radix.Description>
            </div>
            {children}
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

export function DialogActions({
  dismiss = "Cancel",
  children,
}: {
  dismiss?: string;
  children?: ReactNode;
}): ReactNode {
  return (
    <div className="mt-1 flex justify-end gap-2">
      <Radix.Close asChild>
        <Button>{dismiss}</Button>
      </Radix.Close>
      {children}
    </div>
  );
}
