// What reading a call costs, in a budget's steps. It is paid in advance, since that work cannot be interrupted.
import { leavesOf } from "@/lib/core/json/leaves";
import type { Material } from "./types";

const CHARACTERS_A_STEP = 16;
/** An admin's pattern runs on an engine that is linear, and slower than the built-in detectors. */
const PATTERN_CHARACTERS_A_STEP = 8;
const TRACED_CHARACTERS_A_STEP = 2;
const STEPS_A_TRACED_VALUE = 40;

/** Going through the arguments: destinations, detectors, digests. */
export function payForArgs({
  readingBudget,
  argsLength,
}: Pick<Material, "readingBudget" | "argsLength">): void {
  readingBudget.spend(argsLength / CHARACTERS_A_STEP);
}

export function payForPatterns({ readingBudget, argsLength, policy }: Material): void {
  readingBudget.spend((policy.data.patterns.length * argsLength) / PATTERN_CHARACTERS_A_STEP);
}

/** Looking for the arguments in the session's parts, which may have to be indexed first. */
export function payForSearch({ readingBudget, argsLength, parts }: Material): void {
  const characters = parts().reduce((sum, { part }) => sum + part.content.length + CHARACTERS_A_STEP, 0);
  readingBudget.spend(characters / CHARACTERS_A_STEP + argsLength / TRACED_CHARACTERS_A_STEP);
}

export function payForTrace(material: Material): void {
  payForSearch(material);
  material.readingBudget.spend(leavesOf(material.args).length * STEPS_A_TRACED_VALUE);
}
