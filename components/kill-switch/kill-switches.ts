import type { UseQueryResult } from "@tanstack/react-query";
import { api } from "@/components/data/api";
import { useLiveQuery } from "@/components/data/queries";
import type {
  KillScope,
  KillSwitch,
  KillSwitches,
  Restore,
  SetKillSwitch,
} from "@/lib/core/schema/kill-switch";

export function useKillSwitches(): KillSwitch[] {
  return useLiveQuery<KillSwitches>("control", "/kill-switch").data?.switches ?? [];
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
