import { readDestinations } from "@/lib/egress/read-destinations";
import type { CheckedDestination } from "@/lib/schema/call";
import { checkApproval } from "./check-approval";
import { checkEgress } from "./check-egress";
import type { CompiledTool } from "./compiled-policy";
import { pinOf } from "./grants";
import { findKillSwitch } from "./kill-scope";
import { distinctRequirements, needsPrincipalEmail } from "./requirements";
import type { Case, Check, Denial, GateInput, Hold, Objection, Verdict } from "./types";

function checkArgs({ tool, args }: Case): Objection[] {
  const message = tool.checkArgs(args);
  return message ? [{ effect: "DENY_ARGS", reason: { code: "invalid_args", message } }] : [];
}

/** The first refusal is the answer, and any refusal beats any hold: nobody is asked about a refused call. */
const CHECKS: Check[] = [checkArgs, checkEgress, checkApproval];

function deny(
  decision: Denial,
  code: string,
  message: string,
  destinations: CheckedDestination[] = [],
): Verdict {
  return { decision, reasons: [{ code, message }], destinations, requirements: [] };
}

function openCase(input: GateInput, tool: CompiledTool): Case {
  const read = readDestinations(input.args, tool.destinations, { undeclared: !tool.internal });
  const destinations = read.destinations.map((destination) => ({
    path: destination.path,
    kind: destination.kind,
    value: destination.value,
    listed: input.policy.allowlist.find(destination) !== undefined,
  }));
  return {
    ...input,
    tool,
    destinations,
    unreadable: read.unreadable,
    analysis: () => input.analyze(destinations),
  };
}

function runChecks(call: Case): Verdict {
  const { destinations } = call;
  const holds: Hold[] = [];
  for (const check of CHECKS) {
    const refusals: Extract<Objection, { effect: Denial }>[] = [];
    for (const objection of check(call)) {
      if (objection.effect === "ask") holds.push(objection);
      else refusals.push(objection);
    }
    if (refusals[0]) {
      const reasons = refusals.map((refusal) => refusal.reason);
      return { decision: refusals[0].effect, reasons, destinations, requirements: [] };
    }
  }
  if (holds.length > 0) return hold(call, holds);
  const reasons = [
    { code: "allowed", message: `The policy lets this ${call.tool.name} call run without a person.` },
  ];
  return { decision: "ALLOW", reasons, destinations, requirements: [], waivable: true };
}

function hold(call: Case, holds: Hold[]): Verdict {
  const { args, destinations } = call;
  const { requirement } = call.tool;
  const requirements = distinctRequirements([requirement, ...holds.flatMap((one) => one.requirement ?? [])]);
  if (!call.session.principal.email && requirements.some(needsPrincipalEmail)) {
    const message = "Who may review this call depends on the principal's email, and the session states none.";
    return deny("DENY_POLICY", "principal_email_missing", message, destinations);
  }
  const waivable = requirement.quorum === 1 && holds.every((one) => one.waivable);
  const grant =
    waivable &&
    call.history.grants.find(({ free, pin }) => pinOf({ args, destinations, requirement }, free) === pin);
  if (grant) {
    const reasons = [{ code: "remembered", message: "A reviewer approved such a call for this session." }];
    return { decision: "ALLOW", reasons, destinations, requirements: [], waivable, grantId: grant.id };
  }
  const reasons = holds.map((one) => one.reason);
  return { decision: "REQUIRE_HUMAN_APPROVAL", reasons, destinations, requirements, waivable };
}

/** The gate: a pure function that denies by default, and denies when one of its own checks fails. */
export function decide(input: GateInput): Verdict {
  const { policy, session } = input;
  const tool = policy.tools.get(input.tool);
  const killSwitch = findKillSwitch(input.killSwitches, {
    agent: session.agent,
    tool: input.tool,
    effect: tool?.effect,
    tenant: session.principal.tenant,
    principal: session.principal.id,
  });
  if (killSwitch)
    return deny("DENY_KILL_SWITCH", "kill_switch", "A kill switch that covers this call is engaged.");
  if (!tool) return deny("DENY_TOOL", "unknown_tool", "The policy has no such tool.");
  if (!policy.agents.get(session.agent)?.has(tool.name)) {
    return deny(
      "DENY_TOOL",
      "tool_not_for_agent",
      `The policy does not give ${tool.name} to ${session.agent}.`,
    );
  }
  if (!session.tools.has(tool.name)) {
    return deny("DENY_TOOL", "tool_not_in_session", `${tool.name} is not among this session's tools.`);
  }
  try {
    return runChecks(openCase(input, tool));
  } catch {
    return deny("DENY_POLICY", "gate_error", "The gate could not finish its checks, so it refused the call.");
  }
}
