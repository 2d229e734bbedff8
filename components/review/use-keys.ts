import { useEffect, useEffectEvent } from "react";

/** The name under which Ctrl+Enter and ⌘+Enter are handled. */
export const CONFIRM = "Confirm";

function nameOf(event: KeyboardEvent): string | undefined {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) return CONFIRM;
  if (event.key === "Escape") return event.key;
  const typing =
    event.target instanceof Element && event.target.closest("textarea, select, input:not([type=range])");
  return typing || event.ctrlKey || event.metaKey || event.altKey ? undefined : event.key;
}

/** Page-wide keys. A held key acts once, and none acts behind a dialog. */
export function useKeys(actions: Record<string, (() => void) | false | undefined>): void {
  const onKey = useEffectEvent((event: KeyboardEvent): void => {
    if (event.repeat || event.isComposing || document.querySelector("[role=dialog]")) return;
    const action = actions[nameOf(event) ?? ""];
    if (!action) return;
    event.preventDefault();
    action();
  });
  useEffect(() => {
    document.addEventListener("keydown", onKey);
    return () => document.removeEventListener("keydown", onKey);
  }, []);
}
