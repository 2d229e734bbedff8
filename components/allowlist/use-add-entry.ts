import type { UseMutationResult } from "@tanstack/react-query";
import { api } from "@/components/data/api";
import { useChange } from "@/components/data/use-change";
import type { EgressEntry } from "@/lib/core/schema/policy";

export function useAddEntry(): UseMutationResult<unknown, Error, EgressEntry> {
  return useChange("control", (body: EgressEntry) => api("/policy/egress", { method: "POST", body }));
}
