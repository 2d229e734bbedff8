// What the reviewer has not had on the screen. Each part of the page reports its own, and the bar tells of all.
import {
  createContext,
  type RefObject,
  use,
  useEffect,
  useEffectEvent,
  useLayoutEffect,
  useMemo,
  useState,
} from "react";
import { flushSync } from "react-dom";

export interface Unseen {
  /** Completes "Not shown yet: …". */
  label: string;
  /** True for background reading, and false for the call itself or the request. */
  isMinor?: boolean;
  /** True for a short value. Many of them must not crowd a long one out of the notice. */
  isShort?: boolean;
  show: () => void;
}

/** Takes the step that counts what is in view as seen. It runs only if the look stands. */
type Keep = (step: () => void) => void;

/** `holdsUnseen` is true if something inside the watched element has reported too. */
type Look = (element: HTMLElement, holdsUnseen: boolean, keep: Keep) => Unseen | undefined;

export function decisionBarTop(): number {
  return document.querySelector("[data-decision-bar]")?.getBoundingClientRect().top ?? innerHeight;
}

interface Watchers {
  /** Gives the function that ends the watch. */
  add: (element: HTMLElement, look: Look) => () => void;
  refresh: () => void;
}

export const WatchersContext = createContext<Watchers | undefined>(undefined);

/** In reading order, but an element after those inside it. */
function innerFirst(first: HTMLElement, second: HTMLElement): number {
  if (first.contains(second)) return 1;
  if (second.contains(first)) return -1;
  return first.compareDocumentPosition(second) & Node.DOCUMENT_POSITION_FOLLOWING ? -1 : 1;
}

function lookAtAll(looks: Map<HTMLElement, Look>, keep: Keep): Unseen[] {
  const found: { element: HTMLElement; unseen: Unseen }[] = [];
  for (const [element, look] of [...looks].sort(([first], [second]) => innerFirst(first, second))) {
    const unseen = look(
      element,
      found.some((inner) => element.contains(inner.element)),
      keep,
    );
    if (unseen) found.push({ element, unseen });
  }
  return [...Map.groupBy(found, ({ unseen }) => unseen.label).values()]
    .flatMap(([first]) => first?.unseen ?? [])
    .sort((first, second) => Number(first.isMinor ?? false) - Number(second.isMinor ?? false));
}

/** Looks again, once a frame at most, whenever anything scrolls or changes its size. */
export function useNewWatchers(): { watchers: Watchers; unseen: Unseen[] } {
  const [unseen, setUnseen] = useState<Unseen[]>([]);
  const watchers = useMemo((): Watchers => {
    const looks = new Map<HTMLElement, Look>();
    let isDue = false;
    function lookAndTell(): void {
      const barTop = decisionBarTop();
      const steps: (() => void)[] = [];
      const found = lookAtAll(looks, (step) => steps.push(step));
      flushSync(() => setUnseen((last) => (last.length + found.length === 0 ? last : found)));
      // Telling can make the bar taller, and what it then covers has not been seen.
      if (decisionBarTop() < barTop) lookAndTell();
      else for (const step of steps) step();
    }
    function refresh(): void {
      if (isDue) return;
      isDue = true;
      requestAnimationFrame(() => {
        isDue = false;
        lookAndTell();
      });
    }
    return {
      refresh,
      add(element, look) {
        looks.set(element, look);
        return () => {
          looks.delete(element);
          refresh();
        };
      },
    };
  }, []);
  useEffect(() => {
    const stop = new AbortController();
    for (const type of ["scroll", "resize"])
      addEventListener(type, watchers.refresh, { capture: true, passive: true, signal: stop.signal });
    const sizes = new ResizeObserver(watchers.refresh);
    sizes.observe(document.body);
    return () => {
      stop.abort();
      sizes.disconnect();
    };
  }, [watchers]);
  return { watchers, unseen };
}

/** Reports what `look` finds, while `isOn`. Away from the review page it does nothing. */
export function useUnseen(element: RefObject<HTMLElement | null>, isOn: boolean, look: Look): void {
  const watchers = use(WatchersContext);
  const lookNow = useEffectEvent(look);
  useLayoutEffect(() => {
    if (!isOn || !element.current) return;
    return watchers?.add(element.current, (...found) => lookNow(...found));
  }, [watchers, element, isOn]);
  useLayoutEffect(() => {
    if (isOn) watchers?.refresh();
  });
}
