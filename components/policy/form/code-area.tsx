import { clsx } from "clsx";
import type { ComponentProps, ReactNode } from "react";

const TEXT =
  "col-start-1 row-start-1 px-3 py-2 font-mono text-base whitespace-pre-wrap wrap-anywhere sm:text-[0.8125rem]/5";

type CodeAreaProps = ComponentProps<"textarea"> & { value: string; errorAt?: number };

/** Marks the word at `offset`, or the last character if the error is past the end. */
function marked(text: string, offset: number): ReactNode {
  const start = Math.min(offset, text.length - 1);
  const word = /^\w+|^./su.exec(text.slice(start))?.[0] ?? "";
  return (
    <>
      {text.slice(0, start)}
      <mark className="rounded-xs border-b-2 border-danger bg-danger/25 text-transparent">{word}</mark>
      {text.slice(start + word.length)}
    </>
  );
}

/** A text area over a copy of its text, which gives it its height and carries the mark of an error. */
export function CodeArea({ value, errorAt, className, ...textarea }: CodeAreaProps): ReactNode {
  return (
    <div
      className={clsx(
        "grid auto-rows-[minmax(max-content,1fr)] grid-cols-1 rounded-md border border-line-strong bg-surface shadow-xs has-aria-invalid:border-danger",
        className,
      )}
    >
      <div aria-hidden className={clsx(TEXT, "text-transparent select-none")}>
        {errorAt === undefined ? `${value} ` : marked(`${value} `, errorAt)}
      </div>
      <textarea
        autoCapitalize="none"
        autoCorrect="off"
        spellCheck={false}
        value={value}
        className={clsx(
          TEXT,
          "relative resize-none overflow-hidden rounded-md placeholder:text-muted/80 focus-visible:-outline-offset-1 aria-invalid:outline-danger",
        )}
        {...textarea}
      />
    </div>
  );
}
