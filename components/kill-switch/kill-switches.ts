import { type UseQueryResult, useQueries } from "@tanstack/react-query";
import { api } from "@/components/data/api";
import { useLiveQuery } from "@/components/data/queries";
import { useViewer } from "@/components/shell/viewer";
import {
  describeMiss,
  type KillReach,
  type KillScope,
  type KillSwitch,
  type KillSwitches,
  type Restore,
  type SetKillSwitch,
  scopedName,
} from "@/lib/core/schema/kill-switch";
import { readsEverything } from "@/lib/core/schema/person";

export function useKillSwitches(): KillSwitch[] {
  return useLiveQuery<KillSwitches>("control", "/kill-switch").data?.switches ?? [];
}

const MOST_CHECKED = 20;
const RECHECK_MS = 15_000;

/** Why a switch stops nothing, by its scope's description. Someone who sees only their own calls is told only of their own switches. */
export function useMisses(switches: KillSwitch[]): Map<string, string> {
  const { role, email } = useViewer().person;
  const checked = switches
    .filter(({ engaged_by }) => readsEverything(role) || engaged_by === email)
    .flatMap(({ scope }) => {
      const named = scopedName(scope);
      return named ? { named, scope } : [];
    })
    .slice(-MOST_CHECKED);
  const reaches = useQueries({
    queries: checked.map(({ named }) => ({
      queryKey: ["control", "/kill-switch/reach", named],
      queryFn: () => api<KillReach>(`/kill-switch/reach?${new URLSearchParams(named)}`),
      refetchInterval: ({ state }: { state: { data?: KillReach } }) =>
        state.data?.name !== named.value && RECHECK_MS,
    })),
  });
  return new Map(
    checked.flatMap(({ named, scope }, index) => {
      const reach = reaches[index]?.data;
      if (!reach || reach.name === named.value) return [];
      return [[describeScope(scope), describeMiss(named, reach, readsEverything(role))]];
    }),
  );
}

/** Only admins may ask. */
export function useRestore(): UseQueryResult<Restore> {
  return useLiveQuery("control", "/restore");
}

export function setKillSwitch(body: SetKillSwitch): Promise<KillSwitches> {
  return api("/kill-switch", { method: "PUT", body });
}

export function coversEverything(scope: KillScope): boolean {
  return Object.keys(scope).length === 0;
}

export function describeScope(scope: KillScope): string {
  const { email, ...named } = scope;
  const what = Object.entries(named).flat().join(" ");
  return email ? `${what || "agents"} of ${email}` : what || "all agents";
}
