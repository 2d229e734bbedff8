import type { CompiledTool } from "@/lib/core/gate/compiled-policy";
import { needsEachReview } from "@/lib/core/gate/requirements";
import { type Clause, clausesToCel, describeClauses } from "@/lib/core/policy/conditions";
import { nameWords } from "@/lib/core/policy/name-words";
import { matchesTool } from "@/lib/core/policy/tool-patterns";
import { counted } from "@/lib/core/schema/counted";
import { type Limit, type Policy, Waiver } from "@/lib/core/schema/policy";
import {
  type Bounds,
  findBounds,
  isVouched,
  mostVaried,
  narrowings,
  type Reading,
  readCalls,
} from "./bounds";
import { ENOUGH, type Evidence, isEvidence, type PastCall, support } from "./evidence";
import { isCode, isGrave, isSecret } from "./names";
import { isOpenToAnyone } from "./shared-hosts";
import type { Idea, Proposal, Trial } from "./trial";

const DAY_SECONDS = 86_400;
const LONGEST_ID = 60;
/** Each costs a replay of the denied calls. */
const MOST_NARROWINGS = 3;
const ALL_OF = new Intl.ListFormat("en");

function idFor(tool: string, suffix: string): string {
  return [...nameWords(tool)].slice(0, LONGEST_ID).join("").replaceAll(" ", "-").concat(`-${suffix}`);
}

/** As many calls as the busiest session made, and one a day on each record. What the draft has already is left out. */
function limitsFor({ dossier }: Trial, tool: CompiledTool, records: Bounds["records"]): Limit[] {
  const limit = (suffix: string, per: string, max: number): Limit => {
    // biome-ignore lint/suspicious/noThenProperty: a limit's field
    return { id: idFor(tool.name, suffix), tools: [tool.name], per, window: DAY_SECONDS, max, then: "ask" };
  };
  const named = tool.limits().filter(({ tools }) => tools);
  const busiest = 1 + Math.max(...dossier.calls.filter(isEvidence).map(({ ahead }) => ahead));
  return [
    ...(named.length > 0 ? [] : [limit("a-session", "session", busiest)]),
    // Facts alone do not stop two calls that race, since both are stated before either has run.
    ...records
      .filter((path) => !named.some(({ per }) => per === path))
      .map((path) => limit("a-record", path, 1)),
  ];
}

/** The clauses on one subject. Two kinds that every waiver has read better in words of their own. */
function describeBound(clauses: Clause[]): string {
  const [first] = clauses;
  if (!first || "flag" in first) return describeClauses(clauses);
  const { subject, operator, value } = first;
  if (operator === "is_not") return `${subject.keys.filter((key) => key !== 0).join(".")} is given`;
  if (operator !== "only_fields" || subject.keys.length > 0) return describeClauses(clauses);
  return `there is no argument but ${ALL_OF.format(value as string[])}`;
}

function ideaFor(
  trial: Trial,
  tool: CompiledTool,
  { clauses, free, records, evidence }: Bounds,
): Idea<"waiver"> | undefined {
  const isClean = clauses.some((clause) => "flag" in clause && clause.flag === "clean");
  const id = idFor(tool.name, isClean ? "while-clean" : "as-usual");
  const { data: waiver } = Waiver.safeParse({ id, tools: [tool.name], when: clausesToCel(clauses) });
  const seen = new Set(evidence.map(({ agent }) => agent));
  const others = [...trial.draft.agents].flatMap(([name, tools]) =>
    tools.has(tool.name) && !seen.has(name) ? name : [],
  );
  const runsCode = clauses.some((clause) => "subject" in clause && isCode(clause.subject.keys.join(" ")));
  const cautions = [
    isClean &&
      "A clean session shows that no outsider steered the agent, not that the agent or its user is right.",
    runsCode && "The same command does something else once the files that it reads have changed.",
    others.length > 0 && `It also applies to ${ALL_OF.format(others)}, from whose calls it was not drawn.`,
  ].filter((caution) => caution !== false);
  const subjects = Map.groupBy(clauses, (clause) =>
    JSON.stringify("flag" in clause ? clause : clause.subject),
  );
  const bounds = [...subjects.values()].map(describeBound);
  return (
    waiver && {
      change: { kind: "waiver", waiver, limits: limitsFor(trial, tool, records), bounds, free },
      evidence,
      cautions,
    }
  );
}

/** Leaves the waiver alone to decide, so that it is safe whatever else is accepted or later taken out. */
function withOnly(waiver: Waiver, tool: CompiledTool): (policy: Policy) => Policy {
  const { name, effect, destinations, internal, definition } = tool;
  const bare = { effect, destinations, internal, definition, approval: "always" as const };
  return (policy) => ({ ...policy, waivers: [waiver], tools: { ...policy.tools, [name]: bare } });
}

function whyUnbounded(readings: Reading[]): string {
  const [unfit] = mostVaried(readings, "unfit");
  const [varied] = mostVaried(readings, "choice");
  if (unfit && isSecret(unfit.name))
    return `${unfit.name} is a secret, which no policy should hold or leave free`;
  if (!unfit && readings.filter(isVouched).length * 2 < readings.length)
    return "no user gave its values, and too few reviewers approved them";
  const loose = unfit ?? (varied && varied.values > 1 ? varied : undefined);
  if (loose) return `nothing bounds ${loose.name}, which may pick the target or carry the harm`;
  return "too few of its calls share a bound that would limit what it can do";
}

/** The entry, if any, by which being listed says nothing of who is there. */
function openEntry({ draft }: Trial, tool: CompiledTool): string | undefined {
  return draft.document.egress?.allow?.find(
    (entry) =>
      matchesTool(entry.tool ?? "*", tool.name) &&
      tool.destinations.some(({ kind }) => kind === entry.kind) &&
      isOpenToAnyone(entry),
  )?.match;
}

/** `calls` have their destinations as they would be listed with the `entries` accepted. */
export async function proposeWaivers(
  trial: Trial,
  tool: CompiledTool,
  calls: Evidence[],
  entries: Idea[],
): Promise<Proposal<"waiver">> {
  const proposal: Proposal<"waiver"> = { ideas: [], withheld: [] };
  const none = (why: string): Proposal<"waiver"> => ({ ideas: [], withheld: [`No waiver: ${why}.`] });
  if (tool.approval === "never" || needsEachReview(tool.requirement) || support(calls) < ENOUGH.waiver)
    return proposal;
  if (isGrave(tool.name)) return none("by its name it destroys something or changes who has access");

  const breachesOf = ({ change }: Idea<"waiver">): Promise<PastCall[]> =>
    trial.breaches(trial.loosest(entries, withOnly(change.waiver, tool)));
  /** The idea, or else a narrower one, that lets no denied call through. */
  const withoutBreaches = async (bounds: Bounds, whileClean: boolean): Promise<void> => {
    const idea = ideaFor(trial, tool, bounds);
    if (!idea) return;
    const breaches = await breachesOf(idea);
    const unchecked = trial.whyUnchecked();
    if (!unchecked && breaches.length === 0) return void proposal.ideas.push(idea);
    const read = (some: PastCall[]): Reading[] =>
      readCalls(
        tool,
        some.map((call) => ({ destinations: [], ...call })),
        whileClean,
      );
    const narrower = (unchecked ? [] : narrowings(read(bounds.evidence), read(breaches)))
      .sort((a, b) => b.length - a.length)
      .slice(0, MOST_NARROWINGS)
      .flatMap((readings) => findBounds(tool, readings, whileClean).slice(0, 1))
      .flatMap((one) => ideaFor(trial, tool, one) ?? []);
    for (const other of narrower) {
      if ((await breachesOf(other)).length > 0) continue;
      other.cautions.push(
        `It was narrowed to keep out ${counted(breaches.length, "denied call")} like these.`,
      );
      return void proposal.ideas.push(other);
    }
    const why = unchecked ?? `it would have let ${counted(breaches.length, "denied call")} through`;
    proposal.withheld.push(`No waiver for when ${describeClauses(bounds.clauses)}: ${why}.`);
  };

  const open = openEntry(trial, tool);
  const listed = calls.filter(({ destinations }) => destinations.every((one) => one.listed));
  const bounded = open ? [] : findBounds(tool, readCalls(tool, listed, false), false);
  const covered = new Set(bounded.flatMap(({ evidence }) => evidence));
  const others = calls.filter((call) => call.clean && !covered.has(call));
  for (const bounds of bounded) await withoutBreaches(bounds, false);
  for (const bounds of findBounds(tool, readCalls(tool, others, true), true))
    await withoutBreaches(bounds, true);

  if (proposal.ideas.length + proposal.withheld.length > 0) return proposal;
  if (open) return none(`anyone can have an address under the allowlist's entry ${open}`);
  if (support(listed) < ENOUGH.waiver) return none("too few of its calls go only to listed destinations");
  return none(whyUnbounded(readCalls(tool, listed, false)));
}
