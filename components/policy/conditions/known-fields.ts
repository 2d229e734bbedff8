import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useMemo } from "react";
import { api } from "@/components/data/api";
import type { Source } from "@/lib/core/policy/conditions";
import { fieldsOfSchema } from "@/lib/core/policy/fields";
import { toolsNamed } from "@/lib/core/policy/tool-patterns";
import type { Page } from "@/lib/core/schema/common";
import type { Policy } from "@/lib/core/schema/policy";
import type { KnownField } from "@/lib/core/schema/simulation";

export type Field = Omit<KnownField, "source"> & { source: Source };

const OF_PRINCIPAL = ["id", "email", "tenant"].map(
  (key): Field => ({ source: "principal", keys: [key], type: "text" }),
);

/** What calls to these tools hold: by their schemas first, then as seen in recent calls. No `tools` means all. */
export function useKnownFields(policy: Policy, tools: string[] | undefined): Field[] {
  const { data: seen } = useQuery({
    queryKey: ["policy-fields", tools],
    queryFn: () => api<Page<KnownField>>("/policy/fields", { method: "POST", body: { tools } }),
    placeholderData: keepPreviousData,
  });
  return useMemo(() => {
    const declared = toolsNamed(policy, tools).flatMap(([, tool]) => fieldsOfSchema(tool.args));
    const byPlace = Map.groupBy([...declared, ...(seen?.data ?? []), ...OF_PRINCIPAL], ({ source, keys }) =>
      JSON.stringify([source, keys]),
    );
    return [...byPlace.values()].flatMap((fields) => fields.slice(0, 1));
  }, [policy, tools, seen]);
}
