import type { ReactNode } from "react";

/** Keeps the buttons of a long dialog in view. */
export function StickyFooter({ children }: { children: ReactNode }): ReactNode {
  return (
    <div className="sticky -bottom-4 -mx-5 -mb-5 flex flex-col gap-2 rounded-b-xl border-t bg-surface px-5 pt-2 pb-3">
      {children}
    </div>
  );
}
