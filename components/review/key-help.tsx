import { Keyboard } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Button } from "@/components/ui/button";
import { Dialog } from "@/components/ui/dialog";
import { useKeys } from "./use-keys";

const KEYS: [keys: string[], action: string][] = [
  [["j", "k"], "Next or previous origin"],
  [["Enter"], "Show its source; again for the next match"],
  [["s"], "Step through the evidence"],
  [["v"], "Form or JSON"],
  [["u"], "Go to what has not been shown"],
  [["a", "Ctrl+Enter"], "Approve: one, then the other"],
  [["d", "Ctrl+Enter"], "Deny, with a note typed between"],
  [["Esc"], "Cancel"],
  [["e"], "Edit and approve"],
  [["r"], "Approve and remember"],
  [["x"], "Deny and end the session"],
  [["n"], "Next waiting call, after deciding"],
  [["i"], "Inbox"],
];

export function Key({ children }: { children: string }): ReactNode {
  return (
    <kbd className="rounded border border-line-strong bg-surface px-1.5 font-mono text-xs">{children}</kbd>
  );
}

export function KeyHelp(): ReactNode {
  const [open, setOpen] = useState(false);
  useKeys({ "?": () => setOpen(true) });
  return (
    <Dialog
      open={open}
      onOpenChange={setOpen}
      title="Keys"
      description="No single key decides a call. On a Mac, ⌘ works as Ctrl."
      trigger={
        <Button variant="ghost" size="icon" aria-label="Keys" title="Keys (?)" className="max-md:hidden">
          <Keyboard />
        </Button>
      }
    >
      <dl className="flex flex-col gap-1.5">
        {KEYS.map(([keys, action]) => (
          <div key={action} className="flex items-center justify-between gap-3">
            <dt>{action}</dt>
            <dd className="flex gap-1">
              {keys.map((key) => (
                <Key key={key}>{key}</Key>
              ))}
            </dd>
          </div>
        ))}
      </dl>
    </Dialog>
  );
}
