import { useEffect, useEffectEvent, useState } from "react";

/** The name under which Ctrl+Enter and ⌘+Enter are handled. */
export const CONFIRM = "Confirm";

/** A letter that comes sooner than this after typed text is more of that text, and no shortcut. */
const TYPING_PAUSE_MS = 800;
/** Nobody reads a call in less, so a key or click that comes sooner was meant for what was there before. */
const SETTLING_MS = 500;

let typedAt = Number.NEGATIVE_INFINITY;

export function isCharacter({ key, ctrlKey, metaKey, altKey }: KeyboardEvent): boolean {
  return key?.length === 1 && !ctrlKey && !metaKey && !altKey;
}

function isInField({ target }: Event): boolean {
  return target instanceof Element && target.closest("textarea, select, input:not([type=range])") !== null;
}

function isTyping(event: KeyboardEvent): boolean {
  return event.timeStamp - typedAt < TYPING_PAUSE_MS;
}

function nameOf(event: KeyboardEvent): string | undefined {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) return CONFIRM;
  if (event.key === "Escape") return event.key;
  return isCharacter(event) && !isInField(event) && !isTyping(event) ? event.key : undefined;
}

/** Hears every such event of the page, after the page's own handlers unless `capture` is set. */
export function useWindowEvent<Type extends keyof WindowEventMap>(
  type: Type,
  handle: (event: WindowEventMap[Type]) => void,
  capture = false,
): void {
  const onEvent = useEffectEvent(handle);
  useEffect(() => {
    const listener = (event: WindowEventMap[Type]): void => onEvent(event);
    addEventListener(type, listener, capture);
    return () => removeEventListener(type, listener, capture);
  }, [type, capture]);
}

/** Page-wide keys. A held key acts once, and none acts behind a dialog or in the middle of typed text. */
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

/** Tells `useKeys` when text is being typed, into a field or at nothing. Once for the page. */
export function useTypingWatch(): void {
  const stop = (): void => {
    typedAt = Number.NEGATIVE_INFINITY;
  };
  useWindowEvent("pointerdown", stop);
  useWindowEvent("keydown", (event) => {
    if ([CONFIRM, "Escape"].includes(nameOf(event) ?? "")) return stop();
    if (!isCharacter(event) || event.defaultPrevented || event.repeat) return;
    // A space on its own scrolls the page.
    if (event.key !== " " || isTyping(event)) typedAt = event.timeStamp;
  });
}

/** False from when `subject` changes, or first appears unless `atOnce`, until keys and clicks have paused. */
export function useSettled(subject: string, atOnce: boolean): boolean {
  const [state, setState] = useState({ subject, isSettled: atOnce });
  if (state.subject !== subject) setState({ subject, isSettled: false });
  const wait = (): void => setState((last) => (last.isSettled ? last : { ...last }));
  useWindowEvent("pointerdown", wait, true);
  useWindowEvent("keydown", (event) => isCharacter(event) && !isInField(event) && wait(), true);
  useEffect(() => {
    if (state.isSettled) return;
    const timer = setTimeout(
      () => setState((last) => (last === state ? { ...last, isSettled: true } : last)),
      SETTLING_MS,
    );
    return () => clearTimeout(timer);
  }, [state]);
  return state.isSettled;
}
