import type { Policy } from "@/lib/core/schema/policy";
import { isPattern, overlaps } from "./tool-patterns";

/** What people get wrong in a name: its case, and what stands between its words. */
export function foldName(name: string): string {
  return name.toLowerCase().replace(/[\s_.-]+/g, "");
}

/** The one known name that `typed` can mean, as `send_email` for "Send email". */
export function spellAs(typed: string, known: readonly string[]): string | undefined {
  if (known.includes(typed)) return typed;
  const alike = known.filter((name) => foldName(name) === foldName(typed));
  return alike.length === 1 ? alike[0] : undefined;
}

/** The tool or pattern that `typed` means, unless the policy has nothing by that name. */
export function spellTool(typed: string, { tools }: Pick<Policy, "tools">): string | undefined {
  const names = Object.keys(tools);
  const fits = (name: string): boolean => (isPattern(name) || isPattern(typed)) && overlaps(name, typed);
  return spellAs(typed, names) ?? (names.some(fits) ? typed : undefined);
}

/** A sentence for each agent or tool of a key that the policy lacks. Such a key does nothing until the policy has it. */
export function unknownNames(key: { agent: string | null; tools: string[] }, policy: Policy): string[] {
  const tools = key.tools.filter((tool) => spellTool(tool, policy) !== tool).map((tool) => `tool “${tool}”`);
  const agent = key.agent === null || Object.hasOwn(policy.agents, key.agent) ? [] : [`agent “${key.agent}”`];
  return [...agent, ...tools].map((name) => `The policy has no ${name}.`);
}
