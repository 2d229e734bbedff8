import { clsx } from "clsx";
import type { ReactNode } from "react";

export function Logo({ className }: { className?: string }): ReactNode {
  return (
    <span
      className={clsx("flex items-center gap-2 text-[0.9375rem] font-semibold tracking-tight", className)}
    >
      <span className="size-6 shrink-0 bg-[url(/icon.svg)] bg-contain" />
      Countersign
    </span>
  );
}
