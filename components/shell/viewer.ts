import { createContext, use } from "react";
import type { Person } from "@/lib/schema/person";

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
