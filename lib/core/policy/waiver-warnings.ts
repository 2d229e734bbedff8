import { Budget } from "@/lib/core/gate/budget";
import { compileCondition, type Variables } from "@/lib/core/gate/condition";
import { pointerTo } from "@/lib/core/json/parse-with";
import { type Policy, RULE_VARIABLES, type ToolPolicy, type Waiver } from "@/lib/core/schema/policy";
import type { PolicyRemark } from "@/lib/core/schema/simulation";
import { approvalOf } from "./approval-of";
import { celToClauses, pathOf } from "./conditions";
import { openBelow } from "./open-bounds";
import { isPattern, toolsNamed } from "./tool-patterns";

const PROBE_STEPS = 2000;

/** What a condition gives for every call of a tool. What depends on the call is unbound, which makes it an error. */
function constantResults(when: string, tools: [string, ToolPolicy][]): (boolean | Error)[] {
  // `has` answers false for what is unbound.
  if (/\bhas\s*\(/.test(when)) return [];
  try {
    const condition = compileCondition(when, RULE_VARIABLES);
    const unbound = Object.fromEntries(RULE_VARIABLES.map((name) => [name, () => undefined]));
    const budget = new Budget(PROBE_STEPS);
    return tools.map(([name, { effect }]) =>
      condition(
        {
          ...unbound,
          tool: () => (isPattern(name) ? undefined : name),
          effect: () => effect,
        } as Variables<string>,
        budget,
      ),
    );
  } catch {
    // A condition that does not compile is reported as a problem.
    return [];
  }
}

function whyUnwaivable([name, tool]: [string, ToolPolicy]): string | undefined {
  const { quorum = 1, passkey } = tool.reviewers ?? {};
  if (approvalOf(tool) === "never")
    return `“${name}” already runs without a person, within these bounds or not`;
  if (passkey) return `“${name}” needs a passkey, which no waiver lifts`;
  return quorum > 1 ? `“${name}” needs ${quorum} approvals, which no waiver lifts` : undefined;
}

function* warningsOn(policy: Policy, { id, tools, when }: Waiver): Generator<[path: PropertyKey[], string]> {
  for (const [index, name] of tools.entries()) {
    const reasons = toolsNamed(policy, [name]).map(whyUnwaivable);
    if (reasons.length > 0 && !reasons.includes(undefined))
      yield [["tools", index], `${reasons[0]}, so “${id}” never applies to it`];
  }
  const named = toolsNamed(policy, tools);
  const clauses = celToClauses(when);
  // Every clause reads the call, so only other conditions can be constant.
  const results = clauses ? [] : constantResults(when, named);
  const [unbounded] = named[results.indexOf(true)] ?? [];
  if (unbounded)
    yield [
      ["when"],
      `“${id}” bounds nothing: any call to “${unbounded}” would run without a person, whatever the agent has read`,
    ];
  if (results.length > 0 && results.every((result) => result === false))
    yield [["when"], `This condition never holds for these tools, so “${id}” never applies`];
  for (const subject of openBelow(
    clauses,
    named.map(([, tool]) => tool),
  )) {
    const name = pathOf(subject);
    yield [
      ["when"],
      `“${id}” bounds ${name} only from above, so -1,000,000 passes too. Add that ${name} is above 0`,
    ];
  }
}

/** Waivers that allow more than they seem to, or nothing at all. */
export function waiverWarnings(policy: Policy): PolicyRemark[] {
  return (policy.waivers ?? []).flatMap((waiver, index) =>
    warningsOn(policy, waiver)
      .map(([path, message]) => ({ path: pointerTo(["waivers", index, ...path]), message }))
      .toArray(),
  );
}
