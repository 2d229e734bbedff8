import type { Reason } from "@/lib/core/schema/call";
import type { Consequence } from "@/lib/core/schema/policy";
import type { CompiledTool } from "./compiled-policy";
import { PRINCIPAL_GROUP } from "./requirements";
import type { Case, Objection } from "./types";
import { ruleVariables } from "./variables";

/** A rule's or a limit's `then`. Its approvals come on top of the tool's, and keep the tool's four-eyes rule. */
export function consequence(tool: CompiledTool, then: Consequence, reason: Reason): Objection {
  if (then.then === "deny") return { effect: "DENY_POLICY", reason };
  const group = then.group ?? tool.requirement.group;
  const escalate = then.escalate ?? (then.group ? undefined : tool.requirement.escalate);
  const excludePrincipal =
    group !== PRINCIPAL_GROUP && (then.exclude_principal || tool.requirement.exclude_principal);
  return {
    effect: "ask",
    reason,
    requirement: {
      group,
      quorum: then.quorum ?? 1,
      exclude_principal: excludePrincipal,
      ...(then.passkey && { passkey: true }),
      ...(escalate && { escalate }),
    },
  };
}

export function checkRules(call: Case): Objection[] {
  const rules = call.tool.rules();
  if (rules.length === 0) return [];
  const variables = ruleVariables(call);
  return rules.flatMap((rule): Objection[] => {
    const result = rule.condition(variables, call.budget);
    if (result === false) return [];
    if (result === true) {
      const does = rule.then === "deny" ? "forbids this call" : "asks for a person";
      const message = `The rule “${rule.id}” ${does}${rule.description ? `: ${rule.description}` : "."}`;
      return [consequence(call.tool, rule, { code: "rule", rule: rule.id, message })];
    }
    // CEL's own message can quote the principal's attributes, so only an admin's playground gets it.
    const message = `The rule “${rule.id}” could not be evaluated, so the call is refused. Check that each argument is there and has the right type.`;
    return [
      {
        effect: "DENY_POLICY",
        reason: { code: "rule_error", rule: rule.id, message },
        detail: result.message,
      },
    ];
  });
}
