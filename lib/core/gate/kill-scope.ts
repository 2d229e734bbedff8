import type { KillScope, KillSwitch } from "@/lib/core/schema/kill-switch";
import type { CompiledPolicy } from "./compiled-policy";

/** The fields of a call by which a switch can cover it. */
export interface KillTarget {
  agent: string;
  tool: string;
  /** Null for a tool that the policy lacks, which may have any effect. */
  effect: string | null;
  tenant: string | null;
  principalId: string;
}

/** Met if the field, trimmed, is one of the values: a person types a scope, and a host may pad a name. */
export type FieldTest = [field: keyof KillTarget, values: string[]];

/** What a scope covers: the calls that meet any of these tests. Null for all calls. */
export function testsOf(scope: KillScope, policy: CompiledPolicy): FieldTest[] | null {
  const { agent, tool, effect, tenant, principal } = scope;
  if (agent) return [["agent", [agent]]];
  if (tool) return [["tool", [tool]]];
  if (tenant) return [["tenant", [tenant]]];
  if (principal) return [["principalId", [principal]]];
  if (!effect) return null;
  // A tool's effect may have been changed since the call was submitted, so both count.
  const tools = [...policy.tools.values()].flatMap((one) => (one.effect === effect ? [one.name.trim()] : []));
  return [
    ["effect", [effect, ""]],
    ["tool", tools],
  ];
}

export function isKilled(
  { policy, killSwitches }: { policy: CompiledPolicy; killSwitches: readonly KillSwitch[] },
  call: KillTarget,
): boolean {
  const isMet = ([field, values]: FieldTest): boolean => values.includes(call[field]?.trim() ?? "");
  return killSwitches.some(({ scope }) => testsOf(scope, policy)?.some(isMet) ?? true);
}
