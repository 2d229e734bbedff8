// The words that the console and the policy command share for an explanation and a preview.
import { counted } from "@/lib/core/schema/counted";
import type { Answer, Preview, TriedWaiver } from "@/lib/core/schema/simulation";

export const WAIVER_RESULTS: Record<TriedWaiver["result"], string> = {
  applies: "Applies",
  does_not_apply: "Does not match",
  error: "Fails",
  overruled: "Overruled",
  not_needed: "Not needed",
};

/** One line for each cause. The evaluator's own `detail` is shown apart. */
export function describeTriedWaiver({ result, unmet = [], by = [] }: TriedWaiver): string[] {
  if (result === "does_not_apply") return unmet.map((clause) => `Not met: ${clause}.`);
  if (result === "overruled")
    return [
      "Its condition holds, but something else stands in the way.",
      ...new Set(by.map(({ message }) => message)),
    ];
  if (result === "error")
    return [
      "It could not be evaluated, so it waives nothing. Check that each argument and fact is there and has the right type.",
    ];
  return result === "not_needed" ? ["Its condition holds, but the call runs without it."] : [];
}

export function runsUnasked({ decision, observed }: Pick<Answer, "decision" | "observed">): boolean {
  return decision === "ALLOW" || observed === true;
}

/** Whether a person said no to a call that the draft would let run without asking. */
export function overridesDenial({ denied_by_person, after }: Preview["changes"][number]): boolean {
  return denied_by_person && runsUnasked(after);
}

export function warnOfDenials({ changes }: Preview): string | undefined {
  const { length } = changes.filter(overridesDenial);
  return length > 0
    ? `${counted(length, "call")} that a person denied would have run with nobody asked`
    : undefined;
}

/** How many more of the replayed calls each waiver would have let run. */
export function describeWaived({ changes }: Preview): string[] {
  const waived = changes.filter(({ before, after }) => after.waived_by && before.decision !== "ALLOW");
  return [...Map.groupBy(waived, ({ after }) => after.waived_by)].map(
    ([id, { length }]) => `The waiver “${id}” would have let ${counted(length, "more call")} run.`,
  );
}

export function describeUnreached({ unreached = [] }: Preview): string[] {
  return unreached.map(
    ({ agent, tools, sessions }) =>
      `${counted(sessions, "running session")} of ${agent} will still be refused ${tools.join(", ")}, until the agent opens a new one or resumes with refresh_tools.`,
  );
}
