import { setImmediate as yieldToOthers } from "node:timers/promises";
import { LRUCache } from "lru-cache";
import type { CompiledPolicy } from "@/lib/core/gate/compiled-policy";
import { declaredAs, matchesTool, namesTool } from "@/lib/core/policy/tool-patterns";
import type { Policy } from "@/lib/core/schema/policy";
import type { Suggestion, Suggestions } from "@/lib/core/schema/suggestion";
import { type Advice, suggestFor } from "@/lib/core/suggestions/suggest";
import type { AdminActor } from "@/lib/server/actors/actor";
import { sha256 } from "@/lib/server/actors/credentials";
import { compileDraft } from "@/lib/server/calls/simulate";
import { perReplica, type Runtime } from "@/lib/server/store/runtime";
import { openDossier } from "./dossier";
import { surveyCalls } from "./survey";

/** No further tool is begun after this long. */
const ANSWER_MS = 1500;
const KEPT_MS = 300_000;
const KINDS: Suggestion["kind"][] = ["tool", "waiver", "entry"];

/** By tool, its denials and what the draft says of it, so that accepting one suggestion replays only that tool. */
const kept = perReplica(
  "suggestions",
  () => new LRUCache<string, { state: string; advice: Advice }>({ max: 1000, ttl: KEPT_MS }),
);

/** All of the draft that bears on the tool's calls. */
function sliceOf({ document, agents }: CompiledPolicy, tool: string): unknown[] {
  const { tools, rules = [], waivers = [], limits = [], data, egress } = document;
  const key = declaredAs(tools, tool);
  return [
    key && tools[key],
    [...agents].flatMap(([name, own]) => (own.has(tool) ? name : [])),
    [rules, waivers, limits].map((items) => items.filter((item) => namesTool(item.tools ?? ["*"], tool))),
    data,
    egress?.unlisted,
    egress?.allow?.filter((entry) => matchesTool(entry.tool ?? "*", tool)) ?? [],
  ];
}

function byWorth(a: Suggestion, b: Suggestion): number {
  const worth = (one: Suggestion): number => one.spared_together + one.admitted;
  return KINDS.indexOf(a.kind) - KINDS.indexOf(b.kind) || worth(b) - worth(a);
}

/** A key may not read a call's arguments. */
function withoutExcerpts(suggestion: Suggestion): Suggestion {
  return { ...suggestion, calls: suggestion.calls.map(({ excerpt: _, ...call }) => call) };
}

/** What past calls speak for adding to the draft. Nothing is stored. */
export async function suggest(runtime: Runtime, actor: AdminActor, policy: Policy): Promise<Suggestions> {
  const control = { ...(await runtime.control.fresh()), policy: compileDraft(policy) };
  const tools = [];
  for (const survey of await surveyCalls(runtime.db.prisma)) {
    const key = sha256(JSON.stringify([survey.tool, survey.denials, sliceOf(control.policy, survey.tool)]));
    tools.push({ survey, key, known: kept(runtime).get(key) });
    await yieldToOthers();
  }
  // Tools with no advice go first. Advice that lacks only the newest calls stands if time runs out.
  const stopAt = performance.now() + ANSWER_MS;
  for (const tool of tools.toSorted((a, b) => Number(Boolean(a.known)) - Number(Boolean(b.known)))) {
    const { survey, key, known } = tool;
    if (known?.state === survey.state || performance.now() > stopAt) continue;
    const { court, dossier } = await openDossier(runtime, control, survey);
    tool.known = { state: survey.state, advice: await suggestFor(court, control.policy, dossier) };
    kept(runtime).set(key, tool.known);
  }
  const advice = tools.flatMap(({ known }) => known?.advice ?? []);
  const data = advice.flatMap((one) => one.data).sort(byWorth);
  return {
    data: actor.type === "person" ? data : data.map(withoutExcerpts),
    withheld: advice.flatMap(({ withheld }) => withheld),
    replayed: advice.reduce((sum, { replayed }) => sum + replayed, 0),
    unfinished: tools.length - advice.length,
  };
}
