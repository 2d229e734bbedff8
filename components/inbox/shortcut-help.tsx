import { Keyboard } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Button } from "@/components/ui/button";
import { Dialog } from "@/components/ui/dialog";
import { useShortcuts } from "./use-shortcuts";

const BROWSING = {
  j: "Next call",
  k: "Previous call",
  Enter: "Open the call",
  n: "Show new calls",
  "/": "Search",
};
const DENYING = {
  x: "Select the call",
  d: "Deny the selection, or else the call",
  Esc: "Clear the selection",
};

export function ShortcutHelp({ canDeny }: { canDeny: boolean }): ReactNode {
  const [open, setOpen] = useState(false);
  useShortcuts({ "?": () => setOpen(true) });
  return (
    <Dialog
      open={open}
      onOpenChange={setOpen}
      title="Keyboard shortcuts"
      description="No key approves from the list. Open a call to approve it."
      trigger={
        <Button variant="ghost" size="small" aria-keyshortcuts="?" className="max-md:hidden">
          <Keyboard />
          Shortcuts
        </Button>
      }
    >
      <dl className="flex flex-col gap-2">
        {Object.entries({ ...BROWSING, ...(canDeny && DENYING) }).map(([key, action]) => (
          <div key={key} className="flex items-center justify-between gap-4">
            <dt>{action}</dt>
            <dd>
              <kbd className="inline-block min-w-6 rounded border border-line-strong bg-sunken px-1.5 py-0.5 text-center text-xs">
                {key}
              </kbd>
            </dd>
          </div>
        ))}
      </dl>
    </Dialog>
  );
}
