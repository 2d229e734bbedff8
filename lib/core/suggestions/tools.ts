import { readDestinations } from "@/lib/core/egress/read-destinations";
import { leavesOf } from "@/lib/core/json/leaves";
import { keysOf } from "@/lib/core/json/pointer";
import { draftTool } from "@/lib/core/policy/draft-tool";
import { counted } from "@/lib/core/schema/counted";
import type { ToolPolicy } from "@/lib/core/schema/policy";
import { ENOUGH, isEvidence, largestFirst, type PastCall, support } from "./evidence";
import { isCode, soundsReadOnly } from "./names";
import type { Dossier, Idea, Proposal, Trial } from "./trial";

const MOST_AGENTS = 10;
const STATEMENT = /^\s*(select|insert|update|delete|drop|alter|create|with|mutation)\b/i;

/** A call that names an address or carries a program can act, whatever its tool is called. */
function couldAct({ args }: PastCall): boolean {
  const { destinations, unreadable } = readDestinations(args, [], { undeclared: true });
  return (
    destinations.length + unreadable.length > 0 ||
    leavesOf(args).some(
      ({ path, value }) => keysOf(path).some(isCode) || (typeof value === "string" && STATEMENT.test(value)),
    )
  );
}

/** Whether an agent was at work with the tool, and did not just try it. */
function isInUse(calls: PastCall[]): boolean {
  return support(calls.filter(isEvidence)) >= ENOUGH.value;
}

/** It always asks, unless everything points to a tool that only reads. */
function guessTool({ tool, calls, denied, unchecked }: Dossier): ToolPolicy {
  const calm = calls.filter(({ isHighRisk, isSuspect }) => !isHighRisk && !isSuspect);
  const asking = draftTool(
    tool,
    (calm.length > 0 ? calm : calls).map(({ args }) => args),
  );
  const onlyReads =
    asking.effect === "write" &&
    asking.args?.additionalProperties === false &&
    denied.length + unchecked === 0 &&
    soundsReadOnly(tool) &&
    isInUse(calls) &&
    !calls.some(couldAct);
  return onlyReads ? { effect: "read", args: asking.args } : asking;
}

async function whyNot(trial: Trial, idea: Idea<"tool">): Promise<string | undefined> {
  const policy = trial.accepting([idea], (accepted) => ({ ...accepted, limits: [] }));
  if (!trial.mayRunUnasked(policy)) return undefined;
  if (!isInUse(idea.evidence)) return "it would run without a person, and too few sessions speak for that";
  // A pattern in another agent's list may give that agent a new tool too.
  const denied = trial.dossier.denied.filter(
    ({ agent }) => idea.change.definition || agent === idea.change.agent,
  );
  const { length } = await trial.breaches(policy, denied);
  return length > 0 ? `it would have let ${counted(length, "denied call")} through` : trial.whyUnchecked();
}

/** The tool, for each agent that called it and lacks it. */
export async function proposeTools(trial: Trial): Promise<Proposal<"tool">> {
  const { draft, dossier } = trial;
  const { tool } = dossier;
  const proposal: Proposal<"tool"> = { ideas: [], withheld: [] };
  const lacking = dossier.calls.filter(
    ({ agent }) => !draft.agents.get(agent)?.has(tool) || !draft.tools.has(tool),
  );
  if (lacking.length === 0) return proposal;
  const definition = draft.tools.has(tool) ? undefined : guessTool(dossier);
  const cautions =
    definition?.effect === "read" ? ["That it only reads is a guess from its name and arguments."] : [];
  for (const evidence of largestFirst(lacking, ({ agent }) => agent).slice(0, MOST_AGENTS)) {
    const [{ agent }] = evidence;
    const given = draft.agents.get(agent)?.has(tool) && { already_given: true };
    const idea: Idea<"tool"> = {
      change: { kind: "tool", tool, agent, definition, ...given },
      evidence,
      cautions,
    };
    const why = await whyNot(trial, idea);
    if (why) proposal.withheld.push(`Not suggested for ${agent}: ${why}.`);
    else proposal.ideas.push(idea);
  }
  return proposal;
}
