import { lowerAscii } from "@/lib/core/egress/destination";
import { declaredAs, isPattern, matchesTool } from "@/lib/core/policy/tool-patterns";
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
  principal: { email?: string };
}

/** A scope that is typed in a hurry must stop something, so case counts only in a name that the policy spells so. */
export function ignoresCase(scoped: string, { document }: CompiledPolicy): boolean {
  return isPattern(scoped) || !Object.hasOwn(document.tools, scoped);
}

/** A scope's tool and a name to compare it with. Names are trimmed: a person types a scope, and a host may pad a name. */
export function comparable(scoped: string, name: string, policy: CompiledPolicy): [string, string] {
  // Only ASCII is lowered, as by the database, whatever its locale.
  return ignoresCase(scoped, policy) ? [lowerAscii(scoped), lowerAscii(name.trim())] : [scoped, name.trim()];
}

/** `scopeSql` says the same of stored calls. */
export function covers(scope: KillScope, policy: CompiledPolicy, call: KillTarget): boolean {
  const { agent, tool, effect, tenant, principal, email } = scope;
  if (email && call.principal.email !== email) return false;
  if (agent) return call.agent.trim() === agent;
  if (tool) return matchesTool(...comparable(tool, call.tool, policy));
  if (tenant) return call.tenant?.trim() === tenant;
  if (principal) return call.principalId.trim() === principal;
  // A tool's effect may have been changed since the call was submitted, so both count.
  if (!effect || (call.effect ?? effect) === effect) return true;
  const { tools } = policy.document;
  return (policy.tools.get(call.tool) ?? tools[declaredAs(tools, call.tool) ?? ""])?.effect === effect;
}

export function isKilled(
  { policy, killSwitches }: { policy: CompiledPolicy; killSwitches: readonly KillSwitch[] },
  call: KillTarget,
): boolean {
  return killSwitches.some(({ scope }) => covers(scope, policy, call));
}
