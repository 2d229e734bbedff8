// For the playground. The gate itself stops at the first refusal, and at the first waiver that applies.

import { compileCondition } from "@/lib/core/gate/condition";
import { caseOf } from "@/lib/core/gate/examine";
import { needsEachReview } from "@/lib/core/gate/requirements";
import type { Material, Question, Verdict } from "@/lib/core/gate/types";
import { ruleVariables } from "@/lib/core/gate/variables";
import type { Reason, Requirement } from "@/lib/core/schema/call";
import { RULE_VARIABLES } from "@/lib/core/schema/policy";
import type { TriedWaiver } from "@/lib/core/schema/simulation";
import { celToClauses, clausesToCel, describeClauses } from "./conditions";

export interface JudgedQuestion {
  question: Question;
  verdict: Pick<Verdict, "decision" | "reasons" | "waivedBy">;
}

/** What became of a waiver whose condition holds. */
function fateOf(
  id: string,
  requirement: Requirement,
  { decision, reasons, waivedBy }: JudgedQuestion["verdict"],
): TriedWaiver {
  if (decision === "ALLOW") return { id, result: waivedBy === id ? "applies" : "not_needed" };
  const [code, need] =
    requirement.quorum > 1 ? ["quorum", `${requirement.quorum} approvals`] : ["passkey", "a passkey"];
  const message = `The tool needs ${need}, which no waiver lifts.`;
  const isUnwaivable = decision === "REQUIRE_HUMAN_APPROVAL" && needsEachReview(requirement);
  const by: Reason[] = isUnwaivable ? [{ code, message }] : reasons;
  return { id, result: "overruled", by };
}

/** What each of the tool's waivers makes of a call that the gate has judged. */
export function tryWaivers(material: Material, { question, verdict }: JudgedQuestion): TriedWaiver[] {
  const tool = material.policy.tools.get(question.tool);
  if (!tool?.waivers().length) return [];
  const variables = ruleVariables(caseOf(material, question, tool));
  return tool.waivers().map(({ id, when, condition }) => {
    const result = condition(variables, material.budget);
    if (result === true) return fateOf(id, tool.requirement, verdict);
    if (result instanceof Error) return { id, result: "error", detail: result.message };
    const unmet = celToClauses(when)
      ?.filter(
        (clause) =>
          compileCondition(clausesToCel([clause]), RULE_VARIABLES)(variables, material.budget) !== true,
      )
      .map((clause) => describeClauses([clause]));
    return { id, result: "does_not_apply", unmet };
  });
}
