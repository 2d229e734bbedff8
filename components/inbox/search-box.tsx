import { Search } from "lucide-react";
import { type ReactNode, useEffect, useEffectEvent, useRef, useState } from "react";
import { Input } from "@/components/ui/controls";
import { useShortcuts } from "./use-shortcuts";

const TYPING_PAUSE_MS = 250;

export function SearchBox({
  value,
  onSearch,
}: {
  value: string;
  onSearch: (text: string) => void;
}): ReactNode {
  const input = useRef<HTMLInputElement>(null);
  // Null unless there is typing that the address does not have yet.
  const [draft, setDraft] = useState<string | null>(null);
  const [typed, setTyped] = useState(value);
  useShortcuts({ "/": () => input.current?.select() });

  function search(): void {
    if (draft !== null && draft.trim() !== value) onSearch(draft.trim());
    setDraft(null);
  }

  const searchAfterPause = useEffectEvent(search);
  useEffect(() => {
    if (draft === null) return;
    const timer = setTimeout(() => searchAfterPause(), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [draft]);

  return (
    <div className="relative min-w-0 flex-1">
      <Search className="pointer-events-none absolute top-1/2 left-3 -translate-y-1/2 text-muted" />
      <Input
        ref={input}
        type="search"
        aria-label="Search calls"
        aria-keyshortcuts="/"
        placeholder="Search calls"
        maxLength={256}
        className="pl-9"
        // The address drops outer spaces; the box must not, or a pause would join two words.
        value={draft ?? (typed.trim() === value ? typed : value)}
        onChange={({ target }) => {
          const text = target.value.replace(/\p{Cc}/gu, " ");
          setDraft(text);
          setTyped(text);
        }}
        onBlur={search}
        onKeyDown={({ key, currentTarget, nativeEvent }) => {
          if ((key === "Enter" || key === "Escape") && !nativeEvent.isComposing) currentTarget.blur();
        }}
      />
    </div>
  );
}
