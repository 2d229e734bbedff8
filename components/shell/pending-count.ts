import { useEffect } from "react";
import { useCallCounts } from "@/components/data/queries";
import type { Role } from "@/lib/core/schema/person";

const POLL_MS = 30_000;

/** Of the calls that the inbox opens on, which for an auditor are all that wait. Empty when there are none. */
export function usePendingCount(role: Role): string {
  const { data } = useCallCounts();
  return String((role === "auditor" ? data?.waiting : data?.needs_me) || "");
}

export function usePendingCountInTitle(role: Role): void {
  const count = usePendingCount(role);
  const { refetch } = useCallCounts();

  // A hidden tab has no event stream, and no event says that a taken call has come back.
  useEffect(() => {
    const timer = setInterval(refetch, POLL_MS);
    return () => clearInterval(timer);
  }, [refetch]);

  useEffect(() => {
    function show(prefix: string): void {
      const title = prefix + document.title.replace(/^\(\d+\) /, "");
      if (document.title && document.title !== title) document.title = title;
    }
    const showCount = (): void => show(count && `(${count}) `);
    // Next writes the title anew after each navigation.
    const observer = new MutationObserver(showCount);
    observer.observe(document.head, { childList: true, subtree: true, characterData: true });
    showCount();
    return () => {
      observer.disconnect();
      show("");
    };
  }, [count]);
}
