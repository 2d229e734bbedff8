import { useEffect } from "react";
import { usePendingCalls } from "@/components/data/queries";

const HIDDEN_POLL_MS = 30_000;

/** As "3" or "50+". Empty when nothing waits. */
export function usePendingCount(): string {
  const { data, hasNextPage } = usePendingCalls();
  return data?.length ? `${data.length}${hasNextPage ? "+" : ""}` : "";
}

export function usePendingCountInTitle(): void {
  const count = usePendingCount();
  const { refetch } = usePendingCalls();

  // A hidden tab has no event stream, and its title is all that can be seen of it.
  useEffect(() => {
    const timer = setInterval(() => document.hidden && refetch(), HIDDEN_POLL_MS);
    return () => clearInterval(timer);
  }, [refetch]);

  useEffect(() => {
    function show(prefix: string): void {
      const title = prefix + document.title.replace(/^\(\d+\+?\) /, "");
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
