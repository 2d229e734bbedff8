import { diffChars } from "diff";
import { BUILT_IN } from "@/lib/core/dlp/detectors";
import { compilePattern } from "@/lib/core/dlp/own-pattern";
import { entryProblems } from "@/lib/core/egress/entry";
import { type ConditionError, compileCondition } from "@/lib/core/gate/condition";
import { PRINCIPAL_GROUP } from "@/lib/core/gate/requirements";
import { invalidRequest, pointerTo } from "@/lib/core/json/parse-with";
import { LIMITS } from "@/lib/core/limits";
import {
  type Consequence,
  type Policy,
  RESOURCE_VARIABLES,
  RULE_VARIABLES,
  type ToolPolicy,
} from "@/lib/core/schema/policy";
import type { PolicyRemark } from "@/lib/core/schema/simulation";
import { compileArgsSchema } from "./args-schema";
import { escalationProblems } from "./check-escalations";
import { parseHeadline } from "./headline";
import { declaredUnder, isUndeclared } from "./tool-patterns";

type Path = PropertyKey[];

function remark(path: Path, message: string, offset?: number): PolicyRemark {
  return { path: pointerTo(path), message, offset };
}

function* conditionProblems(
  path: Path,
  source: string | undefined,
  names: readonly string[],
): Generator<PolicyRemark> {
  try {
    if (source) compileCondition(source, names);
  } catch (error) {
    yield remark(path, (error as ConditionError).message, (error as ConditionError).offset);
  }
}

function* reviewerProblems(path: Path, reviewers: ToolPolicy["reviewers"] = {}): Generator<PolicyRemark> {
  const { group, quorum = 1, exclude_principal } = reviewers;
  if (group === PRINCIPAL_GROUP && (quorum > 1 || exclude_principal)) {
    yield remark(path, "The group “principal” is one person, so nobody could approve this");
  }
}

function resembles(one: string, other: string): boolean {
  const [a, b] = [one, other].map((name) => name.replaceAll("*", "").toLowerCase()) as [string, string];
  return a.includes(b) || b.includes(a) || diffChars(a, b, { maxEditLength: 2 }) !== undefined;
}

/** A rule may wait for a tool that is yet to come, but one for a misspelt tool would silently protect nothing. */
function* misspeltTools(policy: Policy, path: Path, tools: string[] = []): Generator<PolicyRemark> {
  for (const [index, tool] of tools.entries()) {
    if (declaredUnder(policy.tools, tool).length > 0) continue;
    const meant = Object.keys(policy.tools).find((name) => resembles(name, tool));
    if (meant)
      yield remark([...path, "tools", index], `The policy has no tool “${tool}”. Did you mean “${meant}”?`);
    else if (/,|^(all|any)$/i.test(tool)) {
      yield remark(
        [...path, "tools", index],
        `The policy has no tool “${tool}”. Name each tool, or leave \`tools\` out for all of them`,
      );
    }
  }
}

function* unknownTools(policy: Policy, path: Path, tools: string[] = []): Generator<PolicyRemark> {
  for (const [index, tool] of tools.entries()) {
    if (isUndeclared(policy.tools, tool))
      yield remark([...path, "tools", index], `The policy has no tool “${tool}”`);
  }
}

function* consequenceProblems(
  policy: Policy,
  section: string,
  items: Omit<Consequence, "then">[] = [],
): Generator<PolicyRemark> {
  const ids = new Set<string>();
  for (const [index, item] of items.entries()) {
    if (ids.has(item.id)) yield remark([section, index, "id"], `The id “${item.id}” is used twice`);
    ids.add(item.id);
    yield* misspeltTools(policy, [section, index], item.tools);
    yield* reviewerProblems([section, index, "group"], item);
  }
}

function* dataProblems(policy: Policy): Generator<PolicyRemark> {
  const ids = new Set(Object.keys(BUILT_IN));
  for (const [index, { id, pattern }] of (policy.data?.patterns ?? []).entries()) {
    if (ids.has(id)) yield remark(["data", "patterns", index, "id"], `There is already a detector “${id}”`);
    ids.add(id);
    try {
      compilePattern(pattern);
    } catch (error) {
      yield remark(
        ["data", "patterns", index, "pattern"],
        `Not a usable pattern: ${(error as Error).message}`,
      );
    }
  }
  for (const [index, { detector, tools }] of (policy.data?.allow ?? []).entries()) {
    if (!ids.has(detector)) {
      const message = `There is no detector “${detector}”. The detectors are ${[...ids].join(", ")}`;
      yield remark(["data", "allow", index, "detector"], message);
    }
    yield* unknownTools(policy, ["data", "allow", index], tools);
  }
}

function* problemsOf(policy: Policy): Generator<PolicyRemark> {
  for (const [name, tool] of Object.entries(policy.tools)) {
    try {
      if (tool.args) compileArgsSchema(tool.args);
    } catch (error) {
      yield remark(["tools", name, "args"], `Not a usable JSON Schema: ${(error as Error).message}`);
    }
    yield* conditionProblems(["tools", name, "resource"], tool.resource, RESOURCE_VARIABLES);
    yield* reviewerProblems(["tools", name, "reviewers"], tool.reviewers);
    const { problem } = parseHeadline(tool.headline ?? "");
    if (problem) yield remark(["tools", name, "headline"], problem.message, problem.offset);
  }
  for (const [name, agent] of Object.entries(policy.agents))
    yield* unknownTools(policy, ["agents", name], agent.tools);
  yield* dataProblems(policy);
  yield* escalationProblems(policy);
  yield* consequenceProblems(policy, "rules", policy.rules);
  yield* consequenceProblems(policy, "limits", policy.limits);
  yield* consequenceProblems(policy, "waivers", policy.waivers);
  for (const section of ["rules", "waivers"] as const) {
    for (const [index, { when }] of (policy[section] ?? []).entries())
      yield* conditionProblems([section, index, "when"], when, RULE_VARIABLES);
  }
  for (const [index, entry] of (policy.egress?.allow ?? []).entries()) {
    for (const { field, problem } of entryProblems(entry, policy))
      yield remark(["egress", "allow", index, field], problem);
  }
}

/** What is wrong with a policy that has the right shape. */
export function findProblems(policy: Policy): PolicyRemark[] {
  return [...problemsOf(policy)];
}

/** Asked only of a policy that is about to be saved. A time that the policy in force already has is left alone. */
export function findObservingProblems(policy: Policy, now: Date, inForce?: Policy): PolicyRemark[] {
  const latest = new Date(now.getTime() + LIMITS.observingDays * 86_400_000);
  return Object.entries(policy.agents).flatMap(([name, { observe_until: until }]) => {
    if (!until || new Date(until) <= latest || until === inForce?.agents[name]?.observe_until) return [];
    const message = `An agent is observed for at most ${LIMITS.observingDays} days at a time, so until ${latest.toISOString().slice(0, 16)}Z at the latest`;
    return remark(["agents", name, "observe_until"], message);
  });
}

export function assertSound(policy: Policy): void {
  const problems = findProblems(policy);
  if (problems.length > 0) throw invalidRequest(problems);
}
