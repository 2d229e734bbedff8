import { type UseQueryResult, useQuery } from "@tanstack/react-query";
import { api } from "@/components/data/api";
import type { Policy, PolicyVersion } from "@/lib/core/schema/policy";

/** A version never changes, so it is fetched once. Version 0 is the empty policy. */
export function useVersion(version: number): UseQueryResult<Policy> {
  return useQuery({
    queryKey: ["policy-version", version],
    queryFn: async (): Promise<Policy> =>
      version === 0
        ? { tools: {}, agents: {} }
        : (await api<PolicyVersion>(`/policy/versions/${version}`)).policy,
    staleTime: Number.POSITIVE_INFINITY,
  });
}
