import type { Scan } from "@/lib/core/dlp/scan-args";
import { expiryOf } from "@/lib/core/egress/entry";
import { readDestinations } from "@/lib/core/egress/read-destinations";
import { once } from "@/lib/core/once";
import type { CheckedDestination } from "@/lib/core/schema/call";
import type { GateStage } from "@/lib/core/schema/simulation";
import { checkApproval } from "./check-approval";
import { checkData, mayQuoteKeys, scanCall, sensitiveIn } from "./check-data";
import { checkDefinition } from "./check-definition";
import { checkEgress } from "./check-egress";
import { checkLimits } from "./check-limits";
import { checkRules } from "./check-rules";
import { checkKillSwitch, checkTool } from "./check-tool";
import type { CompiledTool } from "./compiled-policy";
import { pinOf } from "./grants";
import { distinctRequirements, needsPrincipalEmail } from "./requirements";
import type { Case, Check, Denial, GateInput, Hold, Objection, Verdict } from "./types";

function checkArgs({ tool, args, scan }: Case): Objection[] {
  const problem = tool.checkArgs(args);
  if (!problem) return [];
  const message = mayQuoteKeys(scan()) ? problem : "The arguments must fit the tool's schema.";
  return [{ effect: "DENY_ARGS", reason: { code: "invalid_args", message } }];
}

/** The first refusal is the answer, and any refusal beats any hold: nobody is asked about a refused call. */
const CHECKS: [GateStage, Check][] = [
  ["args", checkArgs],
  ["rules", checkRules],
  ["limits", checkLimits],
  ["egress", checkEgress],
  ["data", checkData],
  ["approval", (call) => [...checkDefinition(call), ...checkApproval(call)]],
];

/** Returns the stage's refusal, if it has one. */
function report(
  input: Pick<GateInput, "observe">,
  stage: GateStage,
  objections: Objection[],
): Omit<Verdict, "destinations"> | undefined {
  const refusals = objections.filter((objection) => objection.effect !== "ask");
  input.observe?.({
    stage,
    result: refusals.length > 0 ? "deny" : objections.length > 0 ? "ask" : "pass",
    reasons: objections.map((one) => ({
      ...one.reason,
      detail: one.effect === "ask" ? undefined : one.detail,
    })),
  });
  return (
    refusals[0] && {
      decision: refusals[0].effect,
      reasons: refusals.map(({ reason }) => reason),
      requirements: [],
    }
  );
}

function deny(
  decision: Denial,
  code: string,
  message: string,
  destinations: CheckedDestination[] = [],
): Verdict {
  return { decision, reasons: [{ code, message }], destinations, requirements: [] };
}

function openCase(input: GateInput, tool: CompiledTool, scan: () => Scan): Case {
  const read = readDestinations(input.args, tool.destinations, { undeclared: !tool.internal });
  const sender = { agent: input.session.agent, tool: tool.name, now: input.now };
  const entries = read.destinations.map((destination) => input.policy.allowlist.find(destination, sender));
  const listedUntil = Math.min(...entries.map(expiryOf));
  const destinations = read.destinations.map((destination, index) => ({
    path: destination.path,
    kind: destination.kind,
    value: destination.value,
    listed: entries[index] !== undefined,
  }));
  return {
    // Field by field: a spread that adds fields costs more here than any check.
    policy: input.policy,
    killSwitches: input.killSwitches,
    session: input.session,
    args: input.args,
    now: input.now,
    history: input.history,
    definition: input.definition,
    parts: input.parts,
    observe: input.observe,
    tool,
    destinations,
    listedUntil: listedUntil === Infinity ? undefined : listedUntil,
    unreadable: read.unreadable,
    scan,
    analysis: () => input.analyze(destinations),
  };
}

function runChecks(call: Case): Verdict {
  const { destinations } = call;
  const holds: Hold[] = [];
  for (const [stage, check] of CHECKS) {
    const objections = check(call);
    const refusal = report(call, stage, objections);
    if (refusal) return { ...refusal, destinations };
    holds.push(...objections.filter((objection) => objection.effect === "ask"));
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
  const tool = input.policy.tools.get(input.tool);
  const refusal =
    report(input, "kill_switch", checkKillSwitch(input, tool)) ??
    report(input, "tool", checkTool(input, tool));
  const scan = once(() => scanCall(input));
  let verdict: Verdict | undefined = refusal && { ...refusal, destinations: [] };
  try {
    if (tool && !verdict) {
      const call = openCase(input, tool, scan);
      verdict = runChecks(call);
      verdict.listedUntil = call.listedUntil;
    }
    if (verdict && verdict.decision !== "ALLOW") verdict.sensitive = sensitiveIn(scan(), input);
  } catch {
    // Whatever failed, the call is refused below: the checks that let one through have already scanned it.
  }
  return (
    verdict ??
    deny("DENY_POLICY", "gate_error", "The gate could not finish its checks, so it refused the call.")
  );
}
