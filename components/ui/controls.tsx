import { clsx } from "clsx";
import { ChevronsUpDown } from "lucide-react";
import type { ComponentProps, ReactNode } from "react";

// 16px on phones: iOS zooms in on anything smaller.
const CONTROL =
  "block w-full min-w-0 rounded-md border border-line-strong bg-surface px-3 text-base shadow-xs placeholder:text-muted/80 focus-visible:-outline-offset-1 disabled:opacity-50 aria-invalid:border-danger aria-invalid:outline-danger sm:text-sm";

export function Input({ className, ...rest }: ComponentProps<"input">): ReactNode {
  return <input className={clsx(CONTROL, "h-10 sm:h-9", className)} {...rest} />;
}

export function Textarea({ className, ...rest }: ComponentProps<"textarea">): ReactNode {
  return <textarea className={clsx(CONTROL, "resize-none py-[7px]", className)} {...rest} />;
}

export function Select({ className, ...rest }: ComponentProps<"select">): ReactNode {
  return (
    <div className={clsx("relative", className)}>
      <select className={clsx(CONTROL, "h-10 appearance-none pr-8 sm:h-9")} {...rest} />
      <ChevronsUpDown className="pointer-events-none absolute top-1/2 right-2.5 size-3.5 -translate-y-1/2 text-muted" />
    </div>
  );
}
