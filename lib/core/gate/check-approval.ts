import type { Reason } from "@/lib/core/schema/call";
import type { TriedWaiver } from "@/lib/core/schema/simulation";
import { hasChanged } from "./changed-definition";
import { needsEachReview } from "./requirements";
import type { Case, Findings, Objection } from "./types";
import { ruleVariables } from "./variables";

function checkDefinition({ tool, definition }: Case): Objection[] {
  if (!definition || !hasChanged(tool, definition)) return [];
  const message = `The description or schema of ${tool.name} has changed. An admin can accept it by importing the tool again.`;
  return [{ effect: "ask", reason: { code: "definition_changed", message } }];
}

/** Why the tool's `approval` asks for a person, if it does. */
function whyAsked({ tool, whyUngrounded }: Case): Reason | undefined {
  if (tool.approval === "never") return undefined;
  if (tool.approval === "ungrounded") return whyUngrounded();
  return { code: "approval_required", message: `The policy asks for approval before ${tool.name} runs.` };
}

/** Notes each waiver that it tries. One that errors waives nothing. */
function isWaived(call: Case, tried: TriedWaiver[]): boolean {
  const waivers = call.tool.waivers();
  if (waivers.length === 0 || needsEachReview(call.tool.requirement)) return false;
  const variables = ruleVariables(call);
  return waivers.some(({ id, condition }) => {
    const result = condition(variables, call.budget);
    if (result instanceof Error) tried.push({ id, result: "error", detail: result.message });
    else tried.push({ id, result: result ? "applies" : "does_not_apply" });
    return result === true;
  });
}

/** A waiver is asked only here, so it can lift nothing that another check objects to. */
export function checkApproval(call: Case, { waivers }: Findings): Objection[] {
  const reason = whyAsked(call);
  const holds: Objection[] =
    reason && !isWaived(call, waivers) ? [{ effect: "ask", reason, rememberable: true }] : [];
  return [...checkDefinition(call), ...holds];
}
