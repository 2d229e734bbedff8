import { isAppError } from "@/lib/errors";
import { parseWith } from "@/lib/schema/parse";
import { Policy } from "@/lib/schema/policy";
import type { PolicyCheck } from "@/lib/schema/simulation";
import { findProblems } from "./find-problems";
import { findGroupWarnings, findWarnings } from "./find-warnings";

/** Everything to say about a would-be policy. `reviewers`, each person's groups, is known only to the server. */
export function checkPolicy(document: unknown, reviewers?: string[][]): PolicyCheck {
  let policy: Policy;
  try {
    policy = parseWith(Policy, document);
  } catch (error) {
    if (!isAppError(error) || !error.extra.errors) throw error;
    return { problems: error.extra.errors, warnings: [] };
  }
  const problems = findProblems(policy);
  const faulty = new Set(problems.map(({ path }) => path));
  const warnings = [...findWarnings(policy), ...(reviewers ? findGroupWarnings(policy, reviewers) : [])];
  return { problems, warnings: warnings.filter(({ path }) => !faulty.has(path)) };
}
