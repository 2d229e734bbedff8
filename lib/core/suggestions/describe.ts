// A suggestion in words, for the console and the command line.
import { membersOf } from "@/lib/core/json/pointer";
import { describeAllowance } from "@/lib/core/policy/describe-limit";
import { counted } from "@/lib/core/schema/counted";
import type { Limit, ToolPolicy } from "@/lib/core/schema/policy";
import type { Suggestion } from "@/lib/core/schema/suggestion";

const ALL_OF = new Intl.ListFormat("en");

export function titleOf(suggestion: Suggestion): string {
  const { tool } = suggestion;
  if (suggestion.kind === "tool" && suggestion.already_given)
    return `Define ${tool}, which ${suggestion.agent} calls`;
  if (suggestion.kind === "tool") return `Give ${tool} to ${suggestion.agent}`;
  if (suggestion.kind === "waiver") return `Let ${tool} run unasked`;
  return `List ${suggestion.entry.match} for ${tool} by ${suggestion.entry.agent}`;
}

/** What it would have changed for the calls that were replayed. */
export function describeGain({ kind, spared, spared_together, admitted }: Suggestion): string {
  const more = spared_together - spared;
  const gains = [
    spared > 0 &&
      (kind === "tool"
        ? `let ${counted(spared, "call")} run unasked`
        : `spared ${counted(spared, "review")}`),
    more > 0 &&
      `spared ${spared > 0 ? `${more} more` : counted(more, "review")} with this tool's other suggestions`,
    admitted > 0 &&
      `sent ${counted(admitted, "call")} to a person instead of refusing ${admitted === 1 ? "it" : "them"}`,
  ].filter((gain) => gain !== false);
  return gains.length > 0 ? `Would have ${ALL_OF.format(gains)}.` : "Would have spared no review by itself.";
}

export function describeEvidence({ evidence: { calls, approved, observed, sessions } }: Suggestion): string {
  const kinds = Object.entries({ approved, observed, "refused or unanswered": calls - approved - observed });
  const given = kinds.flatMap(([kind, count]) => (count > 0 ? `${count} ${kind}` : []));
  return `From ${ALL_OF.format(given)} ${calls === 1 ? "call" : "calls"} in ${counted(sessions, "session")}.`;
}

export function describeDefinition(definition: ToolPolicy | undefined): string {
  if (!definition) return "The policy has this tool, and the agent lacks it.";
  const { effect, args, destinations = [] } = definition;
  const names = membersOf(args?.properties ?? null).map(([name]) => name);
  return [
    effect === "read" ? "It runs without a person." : "It always asks a person.",
    `It takes ${ALL_OF.format(names) || "no arguments"}.`,
    ...(destinations.length > 0
      ? [`The allowlist applies to ${ALL_OF.format(destinations.map(({ path }) => path))}.`]
      : []),
  ].join(" ");
}

export function describeFree(free: string[]): string {
  return free.length > 0
    ? `The agent may put anything in ${ALL_OF.format(free)}.`
    : "Every argument is bounded.";
}

export function describeLimit(limit: Limit): string {
  return `A limit comes with it: past ${describeAllowance(limit)}, a person is asked.`;
}
