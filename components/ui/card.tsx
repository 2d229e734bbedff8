import { clsx } from "clsx";
import { type ComponentProps, type ReactNode, useId } from "react";

export function Card({ className, ...rest }: ComponentProps<"div">): ReactNode {
  return (
    <div
      className={clsx("min-w-0 overflow-clip rounded-lg border bg-surface shadow-xs", className)}
      {...rest}
    />
  );
}

/** A titled region of a page. `aside` sits at the far end of the title's line. */
export function Section(props: { title: string; aside?: ReactNode; children: ReactNode }): ReactNode {
  const titleId = useId();
  return (
    <section aria-labelledby={titleId} className="flex min-w-0 flex-col gap-2">
      <div className="flex min-h-6 items-center justify-between gap-3">
        <h2 id={titleId} className="font-semibold">
          {props.title}
        </h2>
        {props.aside}
      </div>
      {props.children}
    </section>
  );
}
