import { LRUCache } from "lru-cache";
import { type CompiledData, compileData } from "@/lib/core/dlp/data-policy";
import { maskText } from "@/lib/core/dlp/mask";
import { compileAllowlist } from "@/lib/core/egress/allowlist";
import type {
  CompiledLimit,
  CompiledPolicy,
  CompiledRule,
  CompiledTool,
  CompiledWaiver,
  ToolTable,
} from "@/lib/core/gate/compiled-policy";
import { type Condition, compileCondition } from "@/lib/core/gate/condition";
import { once } from "@/lib/core/once";
import {
  type Consequence,
  type Limit,
  type Policy,
  RESOURCE_VARIABLES,
  RULE_VARIABLES,
  type ToolPolicy,
} from "@/lib/core/schema/policy";
import { approvalOf } from "./approval-of";
import { compileArgsSchema } from "./args-schema";
import { declaredUnder, isPattern, matchesTool, namesTool, ToolSet } from "./tool-patterns";

export const EMPTY_POLICY: Policy = { tools: {}, agents: {} };

export const DEFAULT_WAIT_SECONDS = 3600;
export const DEFAULT_REDEEM_SECONDS = 900;

/** Agents choose the names that patterns match, so only this many are kept compiled. */
const MATCHED_TOOLS = 2000;

/** Compiling waits for first use, so that a new version of a large policy does not stall every replica. */
function lazyCondition<Name extends string>(source: string, names: readonly Name[]): Condition<Name> {
  const compiled = once(() => compileCondition(source, names));
  return (variables, budget) => compiled()(variables, budget);
}

function forTool<Item extends Pick<Consequence, "tools">>(name: string, items: Item[]): () => Item[] {
  return once(() => items.filter((item) => !item.tools || namesTool(item.tools, name)));
}

export function compileLimit(limit: Limit): CompiledLimit {
  const { tools, sum = null, per = "principal", window } = limit;
  return { ...limit, counter: JSON.stringify([tools ? [...new Set(tools)].sort() : null, sum, per, window]) };
}

type Sections = { rules: CompiledRule[]; waivers: CompiledWaiver[]; limits: CompiledLimit[] };

function sectionsFor(name: string, { rules, waivers, limits }: Sections): Pick<CompiledTool, keyof Sections> {
  return { rules: forTool(name, rules), waivers: forTool(name, waivers), limits: forTool(name, limits) };
}

function compileTool(name: string, tool: ToolPolicy, sections: Sections): CompiledTool {
  const schema = once(() => tool.args && compileArgsSchema(tool.args));
  return {
    ...tool,
    name,
    pattern: isPattern(name) ? name : undefined,
    approval: approvalOf(tool),
    destinations: tool.destinations ?? [],
    requirement: {
      group: tool.reviewers?.group ?? null,
      quorum: tool.reviewers?.quorum ?? 1,
      exclude_principal: tool.reviewers?.exclude_principal ?? false,
      ...(tool.reviewers?.passkey && { passkey: true }),
      ...(tool.reviewers?.escalate && { escalate: tool.reviewers.escalate }),
    },
    expires_in: tool.expires_in ?? DEFAULT_WAIT_SECONDS,
    checkArgs: (args, budget) => schema()?.(args, budget),
    ...sectionsFor(name, sections),
    resourceRule: tool.resource ? lazyCondition(tool.resource, RESOURCE_VARIABLES) : undefined,
  };
}

function compileTools(document: Policy, sections: Sections, data: CompiledData): ToolTable {
  const declared = new Map(
    Object.entries(document.tools).map(([name, tool]) => [name, compileTool(name, tool, sections)]),
  );
  const names = new ToolSet(declared.keys());
  if (names.patterns.length === 0) return declared;
  const restrictions = [...(document.rules ?? []), ...(document.limits ?? [])];
  const spelt = new Set([...declared.keys(), ...restrictions.flatMap(({ tools = [] }) => tools)]);
  const fold = (name: string): string => name.trim().toLowerCase();
  const folded = new Set(spelt.values().map(fold));
  const matched = new LRUCache<string, { tool?: CompiledTool }>({
    max: MATCHED_TOOLS,
    memoMethod(name) {
      // An executor may take another spelling for the tool itself, which has stricter terms than the pattern.
      if (!spelt.has(name) && folded.has(fold(name))) return {};
      const entry = declared.get(names.find(name) ?? "");
      // A known tool's name is stored and sent to Slack as it is, so one that holds a secret stays unknown.
      if (!entry || maskText(name, data.patterns, []) !== name) return {};
      return { tool: { ...entry, name, ...sectionsFor(name, sections) } };
    },
  });
  const get = (name: string): CompiledTool | undefined => declared.get(name) ?? matched.memo(name).tool;
  return { get, has: (name) => get(name) !== undefined, keys: () => declared.keys() };
}

function offerOf({ tools }: Policy, given: string[]): string[] {
  return given.flatMap((name) =>
    declaredUnder(tools, name).map((key) => (matchesTool(name, key) ? key : name)),
  );
}

/** `document` has passed `findProblems`. */
export function compilePolicy(document: Policy, version: number): CompiledPolicy {
  const limits = (document.limits ?? []).map(compileLimit);
  const withCondition = <Item extends { when: string }>(
    item: Item,
  ): Item & Pick<CompiledRule, "condition"> => ({
    ...item,
    condition: lazyCondition(item.when, RULE_VARIABLES),
  });
  const sections = {
    rules: (document.rules ?? []).map(withCondition),
    waivers: (document.waivers ?? []).map(withCondition),
    limits,
  };
  const data = compileData(document.data);
  const tools = compileTools(document, sections, data);
  const offers = new Map(
    Object.entries(document.agents).map(([name, agent]) => [
      name,
      once(() => offerOf(document, agent.tools)),
    ]),
  );
  return {
    version,
    document,
    tools,
    agents: new Map(Object.entries(document.agents).map(([name, agent]) => [name, new ToolSet(agent.tools)])),
    offeredTo: (agent) => offers.get(agent)?.() ?? [],
    observedUntil: new Map(
      Object.entries(document.agents).flatMap(([name, { observe_until }]) =>
        observe_until ? [[name, Date.parse(observe_until)]] : [],
      ),
    ),
    limits,
    limitsOn: (name) => (tools.get(name)?.limits ?? forTool(name, limits))(),
    allowlist: compileAllowlist(document.egress?.allow ?? []),
    data,
    unlisted: document.egress?.unlisted ?? "deny",
  };
}
