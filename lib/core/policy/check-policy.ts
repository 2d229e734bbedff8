import { findPatternSlips } from "@/lib/core/dlp/pattern-slips";
import { isAppError } from "@/lib/core/errors";
import { parseWith } from "@/lib/core/json/parse-with";
import { Policy } from "@/lib/core/schema/policy";
import type { PolicyCheck } from "@/lib/core/schema/simulation";
import { escalationWarnings } from "./check-escalations";
import { findObservingProblems, findProblems } from "./find-problems";
import { findWarnings } from "./find-warnings";
import { findGroupWarnings } from "./group-warnings";

/** Everything to say about a would-be policy. Only the server knows `reviewers`, each person's groups, and `inForce`. */
export function checkPolicy(document: unknown, reviewers?: string[][], inForce?: Policy): PolicyCheck {
  let policy: Policy;
  try {
    policy = parseWith(Policy, document);
  } catch (error) {
    if (!isAppError(error) || !error.extra.errors) throw error;
    return { problems: error.extra.errors, warnings: [] };
  }
  const slips = findPatternSlips(policy, inForce);
  const problems = [
    ...findProblems(policy),
    ...slips.problems,
    ...findObservingProblems(policy, new Date(), inForce),
  ];
  const faulty = new Set(problems.map(({ path }) => path));
  const warnings = [...findWarnings(policy), ...(reviewers ? findGroupWarnings(policy, reviewers) : [])];
  warnings.push(...slips.warnings, ...escalationWarnings(policy, reviewers));
  return { problems, warnings: warnings.filter(({ path }) => !faulty.has(path)) };
}
