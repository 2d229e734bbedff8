import { leavesOf } from "@/lib/json/leaves";
import type { Located } from "@/lib/json/pointer";
import type { CheckedDestination } from "@/lib/schema/call";
import type { JsonObject } from "@/lib/schema/common";
import type { Effect } from "@/lib/schema/policy";
import type { Analysis, Risk, Warning } from "@/lib/schema/trace";
import { passagesAround } from "./evidence";
import { hasHiddenCharacters, type PreparedPart } from "./prepare-part";
import { type TracedLeaf, traceLeaves } from "./trace-leaves";

export interface CallToAnalyze {
  tool: string;
  /** The admin's words for the tool. */
  description?: string;
  effect: Effect | null;
  args: JsonObject;
  destinations: CheckedDestination[];
  parts: readonly PreparedPart[];
  /** Only this turn's intent grounds a value. */
  turn: number;
}

/** Where each argument came from, and what the reviewer should look at first. */
export function analyzeCall(input: CallToAnalyze): Analysis {
  const leaves = leavesOf(input.args);
  const traced = traceLeaves(leaves, input.parts, input.turn);
  const destinations = new Set(input.destinations.map(({ path }) => path));
  const unlisted = new Set(input.destinations.filter(({ listed }) => !listed).map(({ path }) => path));

  const weight = ({ path, isTelling }: TracedLeaf): number =>
    unlisted.has(path) ? 3 : destinations.has(path) ? 2 : isTelling ? 1 : 0;
  const suspects = traced.filter(({ suspect }) => suspect.length > 0).sort((a, b) => weight(b) - weight(a));
  const isPlanted = suspects.some(({ path }) => unlisted.has(path));
  const isUngrounded = traced.some(({ path, origin }) => unlisted.has(path) && origin !== "trusted");
  const warnings = warningsFor(leaves, input.parts, isPlanted);

  let risk: Risk = "low";
  if (isPlanted) risk = "high";
  else if (isUngrounded || warnings.length > 0 || (input.effect !== "read" && suspects.length > 0))
    risk = "medium";

  return {
    trace: traced.map(({ path, origin, matches, values }) => ({
      path,
      origin,
      matches,
      ...(values?.length ? { values } : {}),
    })),
    risk,
    evidence: passagesAround(
      suspects.flatMap(({ suspect }) => suspect),
      input.parts,
    ),
    warnings,
  };
}

function warningsFor(leaves: Located[], parts: readonly PreparedPart[], isPlanted: boolean): Warning[] {
  const warnings: Warning[] = [];
  if (isPlanted) {
    warnings.push({
      code: "untrusted_destination",
      message: "A destination that is not on the allowlist came from untrusted text.",
    });
  }
  if (
    leaves.some(({ path, value }) => hasHiddenCharacters(typeof value === "string" ? path + value : path))
  ) {
    warnings.push({
      code: "hidden_text",
      message: "The arguments hold characters that a person would not see.",
    });
  }
  if (parts.some((prepared) => !prepared.part.trusted && prepared.hasHiddenCharacters())) {
    warnings.push({
      code: "hidden_text",
      message: "An untrusted source holds characters that a person would not see.",
    });
  }
  if (parts.some(({ isText }) => !isText)) {
    warnings.push({
      code: "untraced_media",
      message: "The agent read something that is not text. Values that came from it could not be traced.",
    });
  }
  return warnings;
}
