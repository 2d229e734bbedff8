import type { ReactNode } from "react";
import { Button } from "@/components/ui/button";
import { Notice } from "@/components/ui/notice";
import { OutsideText } from "@/components/ui/outside-text";

interface UndoNoticeProps {
  /** What was removed. */
  name: string;
  busy?: boolean;
  onUndo: () => void;
}

export function UndoNotice({ name, busy, onUndo }: UndoNoticeProps): ReactNode {
  return (
    <div className="sticky bottom-20 z-10 rounded-lg bg-surface">
      <Notice role="status">
        <div className="flex items-start justify-between gap-3">
          <span>
            Removed <OutsideText>{name}</OutsideText>.
          </span>
          <Button size="small" className="-my-1.5" busy={busy} onClick={onUndo}>
            Undo
          </Button>
        </div>
      </Notice>
    </div>
  );
}
