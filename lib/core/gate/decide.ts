import type { KillSwitch } from "@/lib/core/schema/kill-switch";
import { GateStage, type GateStep } from "@/lib/core/schema/simulation";
import { checkLimits } from "./check-limits";
import type { CompiledPolicy, CompiledTool } from "./compiled-policy";
import { isKilled } from "./kill-scope";
import { isObserved } from "./observing";
import { distinctRequirements, needsEachReview, needsPrincipalEmail, PRINCIPAL_GROUP } from "./requirements";
import type { Findings, History, Hold, Objection, Question, Verdict } from "./types";

/** An examined call, and what can change from one moment to the next. */
export interface Docket {
  control: { policy: CompiledPolicy; killSwitches: readonly KillSwitch[] };
  question: Question;
  findings: Findings;
  history: History;
  /** Told of each stage that the call reaches. */
  observe?(step: GateStep): void;
}

type Answer = Omit<Verdict, "destinations" | "basis" | "sensitive">;

function objectionsAt(stage: GateStage, docket: Docket, tool: CompiledTool | undefined): Objection[] {
  const { control, question, findings, history } = docket;
  if (stage === "kill_switch") {
    const { agent, principal } = question.session;
    // A gated call to an unknown tool has no effect, since the next stage refuses it.
    const effect = tool?.effect ?? (isObserved(control.policy, agent, question.now) ? null : "none");
    const call = {
      agent,
      tool: question.tool,
      effect,
      tenant: principal.tenant ?? null,
      principalId: principal.id,
      principal,
    };
    const reason = { code: "kill_switch", message: "A kill switch that covers this call is engaged." };
    return isKilled(control, call) ? [{ effect: "DENY_KILL_SWITCH", reason }] : [];
  }
  if (stage === "limits" && tool) return checkLimits(tool, findings.amounts, history.counts);
  const found = findings.objections[stage];
  if (!found) throw new Error("The findings end before a stage that refuses.");
  return found;
}

function hold({ question, findings, history }: Docket, { requirement }: CompiledTool, holds: Hold[]): Answer {
  const asked = distinctRequirements([requirement, ...holds.flatMap((one) => one.requirement ?? [])]);
  // A tool that names no reviewers brings in no reviewer when only rules hold its call, and only for the principal.
  const isOwn = holds.every((one) => one.requirement?.group === PRINCIPAL_GROUP);
  const requirements = asked.filter(
    (one) => !isOwn || one.group !== null || one.quorum > 1 || one.exclude_principal,
  );
  if (!question.session.principal.email && requirements.some(needsPrincipalEmail)) {
    const message = "Who may review this call depends on the principal's email, and the session states none.";
    return {
      decision: "DENY_POLICY",
      reasons: [{ code: "principal_email_missing", message }],
      requirements: [],
    };
  }
  const rememberable = !needsEachReview(requirement) && holds.every((one) => one.rememberable);
  const grantId = rememberable && findings.grantIds.find((id) => history.grantIds.includes(id));
  if (grantId) {
    const reasons = [{ code: "remembered", message: "A reviewer approved such a call for this session." }];
    return { decision: "ALLOW", reasons, requirements: [], rememberable, grantId };
  }
  return {
    decision: "REQUIRE_HUMAN_APPROVAL",
    reasons: holds.map((one) => one.reason),
    requirements,
    rememberable,
  };
}

/** The first refusal is the answer, and any refusal beats any hold: nobody is asked about a refused call. */
function answer(docket: Docket): Answer {
  const tool = docket.control.policy.tools.get(docket.question.tool);
  const holds: Hold[] = [];
  for (const stage of GateStage.options) {
    const objections = objectionsAt(stage, docket, tool);
    const refusals = objections.filter((objection) => objection.effect !== "ask");
    docket.observe?.({
      stage,
      result: refusals.length > 0 ? "deny" : objections.length > 0 ? "ask" : "pass",
      reasons: objections.map((one) => ({
        ...one.reason,
        detail: one.effect === "ask" ? undefined : one.detail,
      })),
    });
    if (refusals[0])
      return {
        decision: refusals[0].effect,
        reasons: refusals.map(({ reason }) => reason),
        requirements: [],
      };
    holds.push(...objections.filter((objection) => objection.effect === "ask"));
  }
  if (tool && holds.length > 0) return hold(docket, tool, holds);
  const waiver = docket.findings.waivers.find(({ result }) => result === "applies");
  if (waiver) {
    const message = `The waiver “${waiver.id}” lets this call run without a person.`;
    const reasons = [{ code: "waived", rule: waiver.id, message }];
    return { decision: "ALLOW", reasons, requirements: [], rememberable: true, waivedBy: waiver.id };
  }
  const message = `The policy lets this ${docket.question.tool} call run without a person.`;
  return { decision: "ALLOW", reasons: [{ code: "allowed", message }], requirements: [], rememberable: true };
}

/** The quick half of the gate, a pure function that may run under a lock. The findings are of the same policy. */
export function decide(docket: Docket): Verdict {
  const { findings, history } = docket;
  const answered = answer(docket);
  return Object.assign(answered, {
    destinations: findings.destinations,
    basis: history.counts ? { ...findings.basis, counts: history.counts } : findings.basis,
    sensitive: answered.decision === "ALLOW" ? undefined : findings.sensitive,
  });
}
