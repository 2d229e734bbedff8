import { pointerSteps } from "@/components/data/field-words";
import { NOUNS } from "@/lib/core/policy/entries";
import type { Policy } from "@/lib/core/schema/policy";

const ENTRIES = new Map([
  ...Object.entries(NOUNS),
  ["data patterns", NOUNS.patterns],
  ["data allow", "exemption from"],
  ["egress allow", "allowlist entry"],
]);

/** The forms' labels, where they are not the field's own name. */
const FIELDS = new Map([
  ["args", "JSON Schema"],
  ["egress", "Allowlist"],
  ["exclude_principal", "Four eyes"],
  ["expires_at", "Expires"],
  ["expires_in", "Time to decide"],
  ["group", "Reviewer group"],
  ["guard", "Guarded arguments"],
  ["id", "Name"],
  ["match", "Destination"],
  ["max", "Maximum"],
  ["per", "Counted"],
  ["quorum", "Approvals needed"],
  ["redeem_within", "Time to run once approved"],
  ["resource", "Resource rule"],
  ["sum", "Argument to add up"],
  ["window", "Within the last"],
]);

function capitalised(text: string): string {
  return text.replace(/^./, (first) => first.toUpperCase());
}

export function fieldsInWords(steps: string[]): string[] {
  return steps
    .filter((step) => !/^\d+$/.test(step) && !(step === "reviewers" && steps.at(-1) !== step))
    .map((step) => FIELDS.get(step) ?? capitalised(step.replaceAll("_", " ")));
}

/** `["limits", "daily", "max"]` as "Limit “daily” › Maximum". */
export function pathInWords(path: string[]): string {
  const depth = path[0] === "data" || path[0] === "egress" ? 2 : 1;
  const noun = ENTRIES.get(path.slice(0, depth).join(" "));
  if (!noun || path.length <= depth) return fieldsInWords(path).join(" › ");
  return [`${capitalised(noun)} “${path[depth]}”`, ...fieldsInWords(path.slice(depth + 1))].join(" › ");
}

/** The same for a JSON Pointer into this policy. */
export function placeInWords(policy: Policy, pointer: string): string {
  let value: unknown = policy;
  const path = pointerSteps(pointer).map((step) => {
    const isListed = Array.isArray(value);
    value = (value as Record<string, unknown> | undefined)?.[step];
    const { id, match, detector } = (isListed && value ? value : {}) as Record<string, string | undefined>;
    return id ?? match ?? detector ?? step;
  });
  return pathInWords(path);
}
