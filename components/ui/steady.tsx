import { createContext, type ReactNode, use, useCallback, useLayoutEffect, useState } from "react";

/** Takes a hold, and gives the function that lets go. */
const Hold = createContext<(() => () => void) | undefined>(undefined);

/** Keeps every `Steady` around this component still for as long as `held` is true. */
export function useHoldSteady(held: boolean): void {
  const hold = use(Hold);
  useLayoutEffect(() => (held ? hold?.() : undefined), [held, hold]);
}

interface SteadyProps<Value> {
  value: Value;
  children: (value: Value) => ReactNode;
}

/** Follows `value`, except while a dialog inside is open: what someone else does must not change it or take it away. */
export function Steady<Value>({ value, children }: SteadyProps<Value>): ReactNode {
  const [holds, setHolds] = useState(0);
  const [kept, setKept] = useState<{ value: Value }>();
  if (holds > 0 !== Boolean(kept)) setKept(holds > 0 ? { value } : undefined);
  useHoldSteady(holds > 0);
  const hold = useCallback(() => {
    setHolds((count) => count + 1);
    return () => setHolds((count) => count - 1);
  }, []);
  return <Hold value={hold}>{children(kept ? kept.value : value)}</Hold>;
}
