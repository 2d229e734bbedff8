import type { Scan } from "@/lib/core/dlp/scan-args";
import { findValue, slipsOutOfPath } from "@/lib/core/egress/allowlist";
import { expiryOf } from "@/lib/core/egress/entry";
import { readDestinations } from "@/lib/core/egress/read-destinations";
import { ENCODED_SLASH } from "@/lib/core/egress/url";
import { once } from "@/lib/core/once";
import { withNewDefinition } from "@/lib/core/provenance/advice/new-definition";
import { analyzeCall } from "@/lib/core/provenance/analyze-call";
import { isLikelyFileName } from "@/lib/core/provenance/inner-values";
import type { CheckedDestination } from "@/lib/core/schema/call";
import type { Effect } from "@/lib/core/schema/policy";
import type { GateStage } from "@/lib/core/schema/simulation";
import type { Analysis } from "@/lib/core/schema/trace";
import { changeOf, hasChanged } from "./changed-definition";
import { checkApproval } from "./check-approval";
import { checkData, mayQuoteKeys, scanCall, sensitiveIn } from "./check-data";
import { checkEgress } from "./check-egress";
import { amountsOf } from "./check-limits";
import { checkRules } from "./check-rules";
import type { CompiledTool } from "./compiled-policy";
import { pinOf } from "./grants";
import { repeatKey, whyUngrounded } from "./grounding";
import { payForArgs, payForTrace } from "./reading-costs";
import type { Case, Denial, Findings, Material, Objection, Question } from "./types";

export interface TraceQuestion extends Pick<Question, "tool" | "turn" | "now" | "clean" | "definition"> {
  agent: string;
  effect: Effect | null;
  destinations: CheckedDestination[];
}

/** Where the arguments came from, with whether the links and addresses in them are listed. */
export function trace(material: Material, question: TraceQuestion): Analysis {
  const { policy, args } = material;
  const { tool, turn, clean, effect, destinations } = question;
  payForTrace(material);
  const declared = policy.tools.get(tool);
  const description = declared?.described_by ? undefined : declared?.description;
  const analysis = analyzeCall({
    tool,
    description,
    args,
    turn,
    clean,
    effect,
    destinations,
    parts: material.parts(),
  });
  for (const value of analysis.trace.flatMap((row) => row.values ?? [])) {
    if (value.kind === "number" || isLikelyFileName(value.text)) continue;
    value.listed =
      findValue(policy.allowlist, { kind: value.kind, value: value.text }, question) !== undefined;
  }
  const { definition } = question;
  if (!declared || !definition || !hasChanged(declared, definition)) return analysis;
  const parts = material.parts();
  const { before, after_ref } = changeOf(
    tool,
    declared,
    definition,
    parts.map(({ part }) => part),
  );
  return withNewDefinition(
    analysis,
    before ?? "",
    parts.find(({ part }) => part.ref === after_ref),
  );
}

function refuse(effect: Denial, code: string, message: string): Objection[] {
  return [{ effect, reason: { code, message } }];
}

function checkTool({ policy }: Material, { session, tool }: Question): Objection[] {
  if (!policy.tools.has(tool)) return refuse("DENY_TOOL", "unknown_tool", "The policy has no such tool.");
  if (!policy.agents.get(session.agent)?.has(tool))
    return refuse("DENY_TOOL", "tool_not_for_agent", `The policy does not give ${tool} to ${session.agent}.`);
  if (session.hasTool) return [];
  const message = `${tool} is not among the tools with which this session was opened.`;
  return refuse("DENY_TOOL", "tool_not_in_session", message);
}

function checkArgs({ tool, args, scan, budget }: Case): Objection[] {
  const problem = tool.checkArgs(args, budget);
  if (!problem) return [];
  const message = mayQuoteKeys(scan()) ? problem : "The arguments must fit the tool's schema.";
  return refuse("DENY_ARGS", "invalid_args", message);
}

const CHECKS: [GateStage, (call: Case, findings: Findings) => Objection[]][] = [
  ["args", checkArgs],
  ["rules", checkRules],
  ["egress", checkEgress],
  ["data", checkData],
  ["approval", checkApproval],
];

function openCase(
  material: Material,
  question: Question,
  tool: CompiledTool,
  scan: () => Scan,
  findings: Findings,
): Case {
  const { policy, args } = material;
  const { session, turn, now, clean } = question;
  const read = readDestinations(args, tool.destinations, {
    undeclared: !tool.internal,
    except: tool.not_destinations,
  });
  const sender = { agent: session.agent, tool: tool.name, now };
  const destinations = read.destinations.map((destination) => {
    const entry = policy.allowlist.find(destination, sender);
    if (expiryOf(entry) < (findings.basis.listedUntil ?? Infinity))
      findings.basis.listedUntil = expiryOf(entry);
    const { path, kind, value, guessed } = destination;
    if (!entry && !guessed && slipsOutOfPath(policy.allowlist, destination, sender))
      read.unreadable.push({ path, problem: ENCODED_SLASH });
    const checked: CheckedDestination = { path, kind, value, listed: entry !== undefined };
    if (guessed) checked.guessed = guessed;
    return checked;
  });
  findings.destinations = destinations;
  const call: Case = {
    // Field by field: a spread that adds fields costs more here than any check.
    policy,
    args,
    argsLength: material.argsLength,
    parts: material.parts,
    budget: material.budget,
    readingBudget: material.readingBudget,
    session,
    turn,
    trigger: question.trigger,
    now,
    definition: question.definition,
    facts: question.facts,
    clean,
    isRepeat: question.isRepeat,
    grants: question.grants,
    tool,
    destinations,
    unreadable: read.unreadable,
    packed: read.packed,
    scan,
    readClock() {
      findings.basis.readClock = true;
      return now;
    },
    analysis() {
      findings.analysis ??= trace(material, {
        ...sender,
        definition: question.definition,
        turn,
        clean,
        effect: tool.effect,
        destinations,
      });
      return findings.analysis;
    },
    whyUngrounded: once(() => {
      findings.repeatKey = repeatKey(call);
      return whyUngrounded(call);
    }),
  };
  return call;
}

function noFindings({ policy }: Material, { session }: Question): Findings {
  return {
    basis: { policy: policy.version, principal: session.principalDigest },
    objections: {},
    destinations: [],
    amounts: new Map(),
    grantIds: [],
    waivers: [],
  };
}

/** The call as a check sees it, for explaining a verdict. Nothing that is found out on the way is kept. */
export function caseOf(material: Material, question: Question, tool: CompiledTool): Case {
  payForArgs(material);
  const scan = once(() => scanCall(material, question.tool));
  return openCase(material, question, tool, scan, noFindings(material, question));
}

function noteGrants(
  { tool, args, facts, destinations, grants, readingBudget, argsLength }: Case,
  findings: Findings,
): void {
  for (const { id, free, pin } of grants) {
    payForArgs({ readingBudget, argsLength });
    if (pinOf({ args, facts, destinations, requirement: tool.requirement }, free) === pin)
      findings.grantIds.push(id);
  }
}

function failure(stage: GateStage, { budget }: Material): Objection[] {
  if (!budget.isOverdrawn)
    return refuse(
      "DENY_POLICY",
      "gate_error",
      "The gate could not finish its checks, so it refused the call.",
    );
  const message = `Checking these arguments against ${stage === "args" ? "the tool's schema" : "the policy's rules"} takes more work than a call is allowed. Send fewer or simpler ones.`;
  return refuse(stage === "args" ? "DENY_ARGS" : "DENY_POLICY", "too_costly", message);
}

/**
 * The costly half of the gate, a pure function that needs no lock. A check that fails or overdraws its budget
 * refuses the call. `decide` turns the findings into a verdict.
 */
export function examine(material: Material, question: Question): Findings {
  const { policy } = material;
  const tool = policy.tools.get(question.tool);
  const findings = noFindings(material, question);
  findings.objections.tool = checkTool(material, question);
  const scan = once(() => scanCall(material, question.tool));
  let stage: GateStage = "args";
  try {
    payForArgs(material);
    findings.amounts = amountsOf(policy.limitsOn(question.tool), material.args);
    findings.sensitive = sensitiveIn(scan(), policy, question.tool);
    if (!tool || findings.objections.tool?.length) return findings;
    const call = openCase(material, question, tool, scan, findings);
    noteGrants(call, findings);
    for (const [next, check] of CHECKS) {
      stage = next;
      const objections = check(call, findings);
      findings.objections[stage] =
        stage === "rules" && material.budget.isOverdrawn ? failure(stage, material) : objections;
      if (findings.objections[stage]?.some(({ effect }) => effect !== "ask")) break;
    }
  } catch {
    findings.objections[stage] = failure(stage, material);
  }
  return findings;
}
