import { usePathname, useRouter } from "next/navigation";
import { startTransition, useOptimistic } from "react";
import type { Filters } from "./filters";

/** An empty value removes its filter. */
export type ChangeFilters = (change: Filters, history?: "push" | "replace") => void;

/** The address holds the filters; a change shows at once, while the address catches up. */
export function useFilters(inAddress: Filters): [Filters, ChangeFilters] {
  const router = useRouter();
  const pathname = usePathname();
  const [filters, showFilters] = useOptimistic(inAddress);
  const changeFilters: ChangeFilters = (change, history = "push") => {
    const entries = Object.entries({ ...filters, ...change }).filter(([, value]) => value);
    startTransition(() => {
      showFilters(Object.fromEntries(entries));
      const query = entries.length > 0 ? `?${new URLSearchParams(entries)}` : "";
      router[history](pathname + query, { scroll: false });
    });
  };
  return [filters, changeFilters];
}
