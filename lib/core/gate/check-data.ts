import { isClassified } from "@/lib/core/dlp/classify-parts";
import type { Detector } from "@/lib/core/dlp/detectors";
import { type Finding, type Scan, scanArgs } from "@/lib/core/dlp/scan-args";
import type { CompiledPolicy } from "./compiled-policy";
import { payForPatterns, payForSearch } from "./reading-costs";
import type { Case, Material, Objection, Sensitive } from "./types";

const MOST_REASONS = 20;
const LONGEST_PATH = 200;
const NOTHING: Scan = { findings: [], bytes: () => 0, unfinished: [] };

/** What the detectors cost beyond going through the arguments. */
export function payForScan(material: Material): void {
  payForPatterns(material);
  if (material.parts().some(isClassified)) payForSearch(material);
}

/** Also for a tool that the policy lacks: its refusal stops the data all the same. */
export function scanCall(material: Material, tool: string): Scan {
  const { policy, args, parts } = material;
  if (policy.tools.get(tool)?.internal) return NOTHING;
  payForScan(material);
  return scanArgs(args, policy.data.patterns, parts());
}

export function appliesTo(policy: CompiledPolicy, tool: string): (detector: Detector) => boolean {
  return ({ id }) => !(policy.data.exemptions.get(id)?.has(tool) && policy.tools.has(tool));
}

export function sensitiveIn(scan: Scan, policy: CompiledPolicy, tool: string): Sensitive | undefined {
  const applies = appliesTo(policy, tool);
  const detectors = [...scan.findings.map(({ detector }) => detector), ...scan.unfinished].filter(applies);
  if (detectors.length === 0) return undefined;
  return { bytes: scan.bytes(applies), detectors: [...new Set(detectors.map(({ id }) => id))] };
}

/** Whether a reason may quote the keys of the arguments. */
export function mayQuoteKeys({ findings, unfinished }: Scan): boolean {
  return unfinished.length === 0 && !findings.some(({ isInside }) => isInside);
}

function objection({ id, action }: Detector, code: string, message: string): Objection {
  const reason = { code, rule: id, message };
  return action === "deny" ? { effect: "DENY_DATA", reason } : { effect: "ask", reason };
}

function describe({ detector, path, isInside }: Finding): string {
  const place = path.length > LONGEST_PATH ? `${path.slice(0, LONGEST_PATH)}…` : path;
  const subject = isInside ? `A key or value in ${place || "the arguments"}` : `The argument ${place}`;
  const consequence = detector.action === "deny" ? "may not leave" : "leaves only if a person agrees";
  return `${subject} holds ${detector.finds}, which ${consequence}.`;
}

export function checkData(call: Case): Objection[] {
  const { findings, unfinished } = call.scan();
  const applies = appliesTo(call.policy, call.tool.name);
  const found = findings
    .filter(({ detector }) => applies(detector))
    // Refusals first, so that no number of holds can push one off the list.
    .sort((a, b) => Number(b.detector.action === "deny") - Number(a.detector.action === "deny"))
    .slice(0, MOST_REASONS)
    .map((finding) => objection(finding.detector, "sensitive_data", describe(finding)));
  const doubts = unfinished.filter(applies).map((detector) => {
    const message = `The arguments are too long or repetitive to rule out ${detector.finds}.`;
    return objection(detector, "data_unchecked", message);
  });
  return [...found, ...doubts];
}
