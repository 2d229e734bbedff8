import { createContext, use } from "react";
import { type Person, readsEverything } from "@/lib/core/schema/person";

export interface Viewer {
  person: Person;
  publicUrl: string;
}

export const ViewerContext = createContext<Viewer | null>(null);

export function useViewer(): Viewer {
  const viewer = use(ViewerContext);
  if (!viewer) throw new Error("useViewer needs the signed-in shell around it");
  return viewer;
}

/** Auditors only read. The API enforces this; the console only spares them a refusal. */
export function useCanDecide(): boolean {
  return useViewer().person.role !== "auditor";
}

/** False for reviewers and requesters, who reach only the calls that they may decide or have decided. */
export function useReadsEverything(): boolean {
  return readsEverything(useViewer().person.role);
}
