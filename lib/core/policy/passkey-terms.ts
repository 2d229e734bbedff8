import { isDeepStrictEqual } from "node:util";
import type { CompiledPolicy } from "@/lib/core/gate/compiled-policy";
import type { Policy } from "@/lib/core/schema/policy";
import { approvalOf } from "./approval-of";

/**
 * The tools, rules, limits and agents by which `after` may let a call run without the passkey that `before`
 * asked for. Conditions cannot be compared, so any change to one counts.
 */
export function loosenedPasskeyTerms(before: CompiledPolicy, after: Policy): string[] {
  const { tools, rules = [], limits = [], agents } = before.document;
  const askers = [...rules, ...limits].filter(({ passkey }) => passkey);
  if (askers.length === 0 && !Object.values(tools).some(({ reviewers }) => reviewers?.passkey)) return [];

  const loosened = Object.keys({ ...tools, ...after.tools }).filter((name) => {
    const was = before.tools.get(name);
    if (!was?.requirement.passkey) return false;
    const tool = Object.hasOwn(after.tools, name) ? after.tools[name] : undefined;
    if (!tool?.reviewers?.passkey) return true;
    return approvalOf(tool) !== "always" && !isDeepStrictEqual(tool, tools[name]);
  });
  const kept = [...(after.rules ?? []), ...(after.limits ?? [])];
  const changed = askers.filter((was) => !kept.some((item) => isDeepStrictEqual(item, was)));
  const observed = Object.entries(after.agents).filter(
    ([name, { observe_until }]) => observe_until && observe_until !== agents[name]?.observe_until,
  );
  return [...loosened, ...changed.map(({ id }) => id), ...observed.map(([name]) => name)];
}
