import { clsx } from "clsx";
import { ChevronsDownUp, ChevronsUpDown } from "lucide-react";
import { type ReactNode, type RefObject, useLayoutEffect, useState } from "react";
import { Pager, PageStart } from "./pager";
import { type Paging, type Reading, useReading } from "./use-reading";

interface ScrollBoxProps {
  paging: Paging;
  /** Completes "part of …". */
  name: string;
  isMinor?: boolean;
  /** The classes that limit its height. */
  height: string;
  className?: string;
  ref?: RefObject<HTMLDivElement | null>;
  children: ReactNode;
}

export function UnfoldButton(props: {
  isOpen: boolean;
  onClick: () => void;
  className: string;
  children: ReactNode;
}): ReactNode {
  const Icon = props.isOpen ? ChevronsDownUp : ChevronsUpDown;
  return (
    <button
      type="button"
      aria-expanded={props.isOpen}
      className={clsx(
        "flex min-h-9 w-full items-center gap-1.5 px-4 text-xs font-medium text-accent -outline-offset-2 hover:bg-sunken",
        props.className,
      )}
      onClick={props.onClick}
    >
      <Icon className="size-3.5" />
      {props.children}
    </button>
  );
}

/** One window of a text in a box of limited height, which says so when the text does not fit. */
export function ScrollBox({
  paging,
  name,
  isMinor,
  height,
  className,
  ref,
  children,
}: ScrollBoxProps): ReactNode {
  const [isClipped, setClipped] = useState(false);
  const [isOpen, setOpen] = useState(false);
  const reading: Reading = { describe: () => `part of ${name}`, isMinor };
  const isCut = isClipped || isOpen || paging.total > paging.size;
  const content = useReading(paging, isCut || !isMinor ? reading : undefined);
  useLayoutEffect(() => {
    const box = content.current?.parentElement;
    if (!content.current || !box) return;
    const measure = (): void => setClipped(box.scrollHeight > box.clientHeight + 1);
    const sizes = new ResizeObserver(measure);
    for (const element of [box, content.current]) sizes.observe(element);
    measure();
    return () => sizes.disconnect();
  }, [content]);
  return (
    <>
      <PageStart paging={paging} />
      <div
        ref={ref}
        data-scrolls
        // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
        tabIndex={0}
        className={clsx(
          "scroll-fade relative overflow-y-auto px-4 whitespace-pre-wrap wrap-anywhere -outline-offset-2",
          !isOpen && height,
          className,
        )}
      >
        <div ref={content}>{children}</div>
      </div>
      {(isClipped || isOpen) && (
        <UnfoldButton isOpen={isOpen} className="border-t" onClick={() => setOpen(!isOpen)}>
          {isOpen ? "Show less" : "There is more. Unfold it"}
        </UnfoldButton>
      )}
      <Pager paging={paging} unit="characters" content={content} />
    </>
  );
}
