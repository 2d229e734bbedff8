import { useEffect, useEffectEvent } from "react";

const KEEPS_ITS_KEYS = "input:not([type=checkbox]), textarea, select";

/** Single keys, except while someone types or a dialog is open. */
export function useShortcuts(actions: Record<string, (() => void) | undefined>): void {
  const onKeyDown = useEffectEvent((event: KeyboardEvent) => {
    const action = actions[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented) return;
    // The focus can fall out of an open dialog, as when its button is disabled.
    if (event.isComposing || document.querySelector("[role=dialog]")) return;
    if (event.target instanceof Element && event.target.closest(KEEPS_ITS_KEYS)) return;
    event.preventDefault();
    action();
  });
  useEffect(() => {
    const listener = (event: KeyboardEvent): void => onKeyDown(event);
    document.addEventListener("keydown", listener);
    return () => document.removeEventListener("keydown", listener);
  }, []);
}
