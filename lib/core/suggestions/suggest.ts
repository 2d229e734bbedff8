import type { CompiledPolicy } from "@/lib/core/gate/compiled-policy";
import { digestArgs } from "@/lib/core/json/digest";
import { stringifyExact } from "@/lib/core/json/exact-json";
import { EXCERPT_LENGTH } from "@/lib/core/limits";
import type { CheckedDestination, Decision } from "@/lib/core/schema/call";
import { counted } from "@/lib/core/schema/counted";
import type { CitedCall, Suggestion, Suggestions } from "@/lib/core/schema/suggestion";
import { listsAny, proposeEntries } from "./entries";
import { asEvidence, type Evidence, type PastCall } from "./evidence";
import { proposeTools } from "./tools";
import { type Court, type Dossier, type Idea, Trial } from "./trial";
import { proposeWaivers } from "./waivers";

const MOST_CITED = 50;
/** A waiver that spares fewer reviews is not worth an admin's reading. */
const LEAST_SPARED = 2;

export type Advice = Omit<Suggestions, "unfinished">;

/** A call that the draft holds or refuses. */
interface Stopped {
  call: PastCall;
  decision: Decision;
  destinations: CheckedDestination[];
  isSensitive: boolean;
}

function cite({ call, isSensitive }: Stopped): CitedCall {
  const { id, createdAt, standing, isHighRisk, args } = call;
  const excerpt = isSensitive ? undefined : stringifyExact(args).slice(0, EXCERPT_LENGTH).toWellFormed();
  return { id, created_at: createdAt.toISOString(), standing, high_risk: isHighRisk, excerpt };
}

function weigh(calls: PastCall[]): Suggestion["evidence"] {
  const count = (test: (call: PastCall) => boolean): number => calls.filter(test).length;
  return {
    calls: calls.length,
    approved: count(({ standing }) => standing === "approved"),
    observed: count(({ standing }) => standing === "observed"),
    high_risk: count(({ isHighRisk }) => isHighRisk),
    sessions: new Set(calls.map(({ session }) => session)).size,
  };
}

function doubtsAbout({ calls, approved, observed, high_risk }: Suggestion["evidence"]): string[] {
  const unreviewed =
    approved > 0
      ? `Partly drawn from ${counted(observed, "observed call")}`
      : "Drawn only from observed calls";
  return [
    observed > 0 && `${unreviewed}, which nobody reviewed.`,
    approved + observed === 0 &&
      "Drawn only from calls that never ran, which the agent may have been told to try.",
    high_risk > 0 && `Rated high risk: ${high_risk} of the ${counted(calls, "call")} that it was drawn from.`,
  ].filter((doubt) => doubt !== false);
}

/** The calls whose answer the idea could change, so that no other is replayed for it. */
function concerns({ change }: Idea): (stopped: Stopped) => boolean {
  if (change.kind === "tool") return ({ call }) => call.agent === change.agent;
  if (change.kind === "waiver") return ({ decision }) => decision !== "DENY_TOOL";
  const lists = listsAny(change.entry);
  return ({ call, destinations }) => lists(call.agent, destinations);
}

async function decisions(trial: Trial, ideas: Idea[], calls: Stopped[]): Promise<Map<Stopped, Decision>> {
  const answers = new Map<Stopped, Decision>();
  if (calls.length === 0) return answers;
  const policy = trial.accepting(ideas);
  for (const one of calls) answers.set(one, (await trial.judge(policy, one.call)).decision);
  return answers;
}

/** `together` holds the answers with all of the ideas accepted. */
async function measure(
  trial: Trial,
  idea: Idea,
  all: Idea[],
  stopped: Stopped[],
  together: Map<Stopped, Decision>,
): Promise<Suggestion> {
  const concerned = stopped.filter(concerns(idea));
  // What stays held with all of them accepted stays held with one, so it is not replayed again.
  const moved = concerned.filter((one) => together.get(one) !== one.decision);
  const alone = all.length > 1 ? await decisions(trial, [idea], moved) : together;
  const spared = concerned.filter((one) => alone.get(one) === "ALLOW");
  const admitted = concerned.filter(
    (one) => one.decision.startsWith("DENY") && alone.get(one) === "REQUIRE_HUMAN_APPROVAL",
  );
  const withOthers = concerned.filter((one) => together.get(one) === "ALLOW" && alone.get(one) !== "ALLOW");
  const without = await decisions(
    trial,
    all.filter((other) => other !== idea),
    withOthers,
  );
  const helped = withOthers.filter((one) => without.get(one) !== "ALLOW");
  const changed = new Set([...spared, ...helped, ...admitted]);
  const drawnFrom = new Set(idea.evidence.map(({ id }) => id));
  const cited = concerned.filter((one) => (changed.size > 0 ? changed.has(one) : drawnFrom.has(one.call.id)));
  const evidence = weigh(idea.evidence);
  const unreviewed = [...spared, ...helped].filter(
    ({ call }) => call.isHighRisk && !drawnFrom.has(call.id),
  ).length;
  const risky =
    unreviewed > 0 ? [`It would also have let ${counted(unreviewed, "high-risk call")} run.`] : [];
  return {
    ...idea.change,
    id: digestArgs(JSON.parse(JSON.stringify(idea.change))).slice(-16),
    tool: trial.dossier.tool,
    spared: spared.length,
    spared_together: spared.length + helped.length,
    admitted: admitted.length,
    evidence,
    cautions: [...doubtsAbout(evidence), ...risky, ...idea.cautions],
    calls: cited.slice(0, MOST_CITED).map(cite),
  } as Suggestion;
}

/** The same calls, with their destinations as these entries would list them. */
function relisted(calls: Evidence[], entries: Idea<"entry">[]): Evidence[] {
  const lists = listsAny(...entries.map(({ change }) => change.entry));
  return calls.map((call) => ({
    ...call,
    destinations: call.destinations.map((one) => ({
      ...one,
      listed: one.listed || lists(call.agent, [one]),
    })),
  }));
}

/**
 * What to add to the draft for one tool. No choice among the suggestions lets a denied call through: an entry is for
 * one agent that has the tool, a waiver is tried with every entry and agent, and a tool is for an agent that lacks it.
 */
export async function suggestFor(court: Court, draft: CompiledPolicy, dossier: Dossier): Promise<Advice> {
  const trial = new Trial(court, draft, dossier);
  const stopped: Stopped[] = [];
  const evidence: Evidence[] = [];
  for (const call of dossier.calls) {
    const { decision, findings } = await trial.judge(draft, call);
    const { destinations, sensitive } = findings;
    if (decision !== "ALLOW")
      stopped.push({ call, decision, destinations, isSensitive: sensitive !== undefined });
    evidence.push(...asEvidence(call, findings));
  }
  const advice: Advice = { data: [], withheld: [], replayed: dossier.calls.length };
  if (stopped.length === 0) return advice;

  const tool = draft.tools.get(dossier.tool);
  const entries = await proposeEntries(trial, evidence);
  const waivers =
    tool && (await proposeWaivers(trial, tool, relisted(evidence, entries.ideas), entries.ideas));
  const proposals = [await proposeTools(trial), entries, ...(waivers ? [waivers] : [])];
  const ideas = proposals.flatMap((proposal): Idea[] => proposal.ideas);
  const together = await decisions(trial, ideas, ideas.length > 0 ? stopped : []);
  for (const idea of ideas) {
    const suggestion = await measure(trial, idea, ideas, stopped, together);
    if (suggestion.kind !== "waiver" || suggestion.spared_together >= LEAST_SPARED)
      advice.data.push(suggestion);
  }
  advice.withheld = proposals.flatMap(({ withheld }) =>
    withheld.map((reason) => ({ tool: dossier.tool, reason })),
  );
  return advice;
}
