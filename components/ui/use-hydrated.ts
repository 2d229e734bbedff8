import { useSyncExternalStore } from "react";

const subscribeToNothing = (): (() => void) => () => {};

/** False on the server and until the page's scripts have taken over. */
export function useHydrated(): boolean {
  return useSyncExternalStore(
    subscribeToNothing,
    () => true,
    () => false,
  );
}
