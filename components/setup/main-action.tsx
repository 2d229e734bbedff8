import type { ReactNode } from "react";

/** Keeps a step's main button in view on a short screen. */
export function MainAction({ children }: { children: ReactNode }): ReactNode {
  return <div className="sticky bottom-0 -my-3 flex flex-col bg-surface py-3">{children}</div>;
}
