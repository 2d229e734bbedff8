import { createContext, type ReactNode, use } from "react";

const InFooter = createContext(false);

/** Keeps the buttons of a long dialog in view, with whatever must be read beside them. */
export function StickyFooter({ children }: { children: ReactNode }): ReactNode {
  if (use(InFooter)) return children;
  return (
    <div className="sticky -bottom-4 z-10 -mx-5 -mb-5 flex flex-col gap-2 rounded-b-xl border-t bg-surface px-5 py-3">
      <InFooter value>{children}</InFooter>
    </div>
  );
}
