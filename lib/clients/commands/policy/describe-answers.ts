// What the gate would answer, as lines for a terminal.
import {
  describeTriedWaiver,
  describeUnreached,
  describeWaived,
  WAIVER_RESULTS,
  warnOfDenials,
} from "@/lib/core/policy/describe-simulation";
import { counted } from "@/lib/core/schema/counted";
import type { Policy } from "@/lib/core/schema/policy";
import type { Answer, Explanation, Preview } from "@/lib/core/schema/simulation";

function describeAnswer({ decision, requirements, waived_by, observed }: Answer): string {
  const notes = requirements.map(
    ({ quorum, group, exclude_principal, passkey }) =>
      `${quorum} of ${group ?? "anyone"}${exclude_principal ? " but the principal" : ""}${passkey ? " with a passkey" : ""}`,
  );
  if (waived_by) notes.push(`waived by ${waived_by}`);
  if (observed && decision !== "ALLOW") notes.push("only observed, so it runs");
  return notes.length > 0 ? `${decision} (${notes.join(", ")})` : decision;
}

function notEnforced(agent: string, until: string): string {
  return `Nothing is enforced for ${agent} until ${until}: it is observed, and all its calls run.`;
}

export function describeObserving({ agents }: Policy): string[] {
  return Object.entries(agents).flatMap(([name, { observe_until: until }]) =>
    until && Date.parse(until) > Date.now() ? notEnforced(name, until) : [],
  );
}

export function describePreview(preview: Preview): string[] {
  const warning = warnOfDenials(preview);
  return [
    `What would change: ${preview.changes.length} of ${counted(preview.replayed, "recent call")}.`,
    ...preview.changes.flatMap(
      ({ call_id, agent, tool, denied_by_person, before, after, new_sessions_only }) => [
        `  ${tool} by ${agent} (${call_id}): ${describeAnswer(before)} -> ${describeAnswer(after)}${new_sessions_only ? " in new sessions only" : ""}`,
        ...after.reasons.map(({ message }) => `    ${message}`),
        ...(denied_by_person ? ["    A person denied this call."] : []),
      ],
    ),
    ...describeWaived(preview),
    ...describeUnreached(preview),
    ...(warning ? [`Warning: ${warning}.`] : []),
  ];
}

export function describeExplanation(explanation: Explanation): string[] {
  const { observed_until, steps, waivers, clean } = explanation;
  const indented = (lines: (string | undefined)[]): string[] =>
    lines.flatMap((line) => (line ? `    ${line}` : []));
  return [
    ...(observed_until ? [notEnforced("this agent", observed_until)] : []),
    describeAnswer({ ...explanation, observed: observed_until !== undefined }),
    ...(explanation.shortages ?? []).map((shortage) => `  warning: ${shortage}`),
    `  session: ${clean ? "clean" : "not clean"}`,
    ...steps.flatMap(({ stage, result, reasons }) => [
      `  ${stage}: ${result}`,
      ...indented(reasons.flatMap(({ message, detail }) => [message, detail])),
    ]),
    ...waivers.flatMap((waiver) => [
      `  waiver ${waiver.id}: ${WAIVER_RESULTS[waiver.result].toLowerCase()}`,
      ...indented([...describeTriedWaiver(waiver), waiver.detail]),
    ]),
  ];
}
