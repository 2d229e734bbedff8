import { type UseQueryResult, useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { api } from "@/components/data/api";
import { Loaded } from "@/components/ui/loaded";
import type { Policy, PolicyVersion } from "@/lib/core/schema/policy";
import { PolicyDiff } from "./policy-diff";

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

export function VersionDiff({
  from,
  to,
  inWords,
}: {
  from: number;
  to: number;
  inWords?: boolean;
}): ReactNode {
  const [before, after] = [useVersion(from), useVersion(to)];
  return (
    <Loaded query={before}>
      {(old) => (
        <Loaded query={after}>
          {(fresh) => <PolicyDiff before={old} after={fresh} inWords={inWords} />}
        </Loaded>
      )}
    </Loaded>
  );
}
