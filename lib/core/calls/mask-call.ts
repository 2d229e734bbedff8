// What the refusing detectors find in a refused call, taken out of everything that is kept of it.

import { echoesOf, MASK, maskArgs, maskText } from "@/lib/core/dlp/mask";
import { maskExcerpt } from "@/lib/core/dlp/mask-source";
import { readDestinations } from "@/lib/core/egress/read-destinations";
import { appliesTo, payForScan } from "@/lib/core/gate/check-data";
import { payForArgs } from "@/lib/core/gate/reading-costs";
import type { Material } from "@/lib/core/gate/types";
import { digestArgs } from "@/lib/core/json/digest";
import { isNumeric } from "@/lib/core/json/exact-json";
import { leavesOf } from "@/lib/core/json/leaves";
import type { CheckedDestination, Reason, ToolDefinition } from "@/lib/core/schema/call";
import type { Json, JsonObject } from "@/lib/core/schema/common";
import type { Analysis } from "@/lib/core/schema/trace";

/** The search for echoes, the round that masks, and the one that finds nothing left. */
const SCANS = 3;

/** Beside its arguments, all that a refused call holds of what the agent and its host wrote. */
export interface RefusedCall {
  tool: string;
  intent: string;
  rationale?: string;
  definition?: ToolDefinition;
  destinations: CheckedDestination[];
  reasons: Reason[];
  analysisJson: string | null;
  factsJson: string | null;
}

export type MaskedField = "tool" | "args" | "rationale" | "facts";

export interface MaskedCall extends Omit<RefusedCall, "reasons"> {
  masked: MaskedField[];
  /** Set if they changed. */
  args?: { argsJson: string; argsDigest: string };
  /** For `maskReasons`, since the verdict is final only under a lock. */
  messages: Map<string, string>;
  hasMaskedNumber: boolean;
}

/** By path, whether a value is as it was. A path through a masked key is missing. */
type Kept = Map<string, boolean>;

function valuesByPath(args: JsonObject): Map<string, Json> {
  return new Map(leavesOf(args).map(({ path, value }) => [path, typeof value === "object" ? null : value]));
}

/** Read anew where a value changed: a destination is normalised, and the detectors may not know a secret in it. */
function maskDestinations(
  { policy, args }: Pick<Material, "policy" | "args">,
  { tool, destinations }: RefusedCall,
  kept: Kept,
): CheckedDestination[] {
  const whole = destinations.filter(({ path }) => kept.get(path));
  if (whole.length === destinations.length) return whole;
  const listed = new Map<string, boolean>();
  for (const one of destinations) listed.set(one.path, one.listed && (listed.get(one.path) ?? true));
  const { destinations: rules = [], not_destinations: except } = policy.tools.get(tool) ?? {};
  const again = readDestinations(args, rules, { undeclared: true, except })
    .destinations.filter(({ path }) => !kept.get(path))
    .map(({ path, kind, value, guessed }) => ({
      path,
      kind,
      value,
      guessed,
      listed: listed.get(path) ?? false,
    }));
  return [...whole, ...again];
}

/** Keeps where each value came from, and drops what quotes a value or a key that changed. */
function maskAnalysis({ trace, warnings = [], ...rest }: Partial<Analysis>, kept: Kept): Partial<Analysis> {
  return {
    ...rest,
    trace: trace
      ?.filter(({ path }) => kept.has(path))
      .map((row) => (kept.get(row.path) ? row : { ...row, values: undefined })),
    warnings: warnings.map(({ path, ...warning }) => {
      if (path === undefined || kept.get(path)) return { ...warning, path };
      const message =
        warning.code === "look_alike_host" ? "A host is written to look like another." : warning.message;
      return { ...warning, message, path: kept.has(path) ? path : undefined };
    }),
  };
}

function maskFound(material: Material, call: RefusedCall): MaskedCall {
  const { policy } = material;
  const { reasons, rationale, definition, analysisJson, factsJson } = call;
  const [settings, parts] = [policy.tools.get(call.tool), material.parts()];
  const applies = settings?.internal ? () => false : appliesTo(policy, call.tool);
  const echoes = echoesOf(material.args, applies);
  const patterns = [...policy.data.patterns, ...echoes];
  const inText = (text: string): string => maskText(text, patterns, parts, applies);
  const args = maskArgs(material.args, patterns, parts, applies);
  const result: MaskedCall = {
    tool: settings ? call.tool : inText(call.tool) || MASK,
    intent: maskExcerpt(call.intent),
    rationale: rationale && inText(rationale),
    definition: definition && { changed: definition.changed, digest: inText(definition.digest) },
    destinations: call.destinations,
    analysisJson,
    factsJson: factsJson && JSON.stringify(maskArgs(JSON.parse(factsJson), patterns, parts, applies)),
    masked: [],
    messages: new Map(),
    hasMaskedNumber: false,
  };
  if (result.tool !== call.tool) result.masked.push("tool");
  if (result.rationale !== rationale) result.masked.push("rationale");
  if (result.factsJson !== factsJson) result.masked.push("facts");
  if (args === material.args) return result;

  const [before, after] = [valuesByPath(material.args), valuesByPath(args)];
  const kept: Kept = new Map([...after].map(([path, value]) => [path, before.get(path) === value]));
  return {
    ...result,
    masked: [...result.masked, "args"],
    args: { argsJson: JSON.stringify(args), argsDigest: digestArgs(args) },
    intent: maskText(result.intent, patterns, [], applies),
    destinations: maskDestinations({ policy, args }, call, kept),
    analysisJson: analysisJson && JSON.stringify(maskAnalysis(JSON.parse(analysisJson), kept)),
    // The checks quote nothing that the detectors found, but they do not know of its echoes.
    messages: new Map(reasons.map(({ message }) => [message, maskText(message, echoes, [], applies)])),
    hasMaskedNumber: [...before].some(([path, value]) => isNumeric(value) && !kept.get(path)),
  };
}

/** For a call that cannot be searched, which may be why it was refused. */
function maskWhole({ policy }: Material, { tool }: RefusedCall): MaskedCall {
  return {
    tool: policy.tools.has(tool) ? tool : MASK,
    intent: "",
    rationale: undefined,
    definition: undefined,
    destinations: [],
    analysisJson: null,
    factsJson: null,
    masked: ["args"],
    args: { argsJson: "{}", argsDigest: digestArgs({}) },
    messages: new Map(),
    hasMaskedNumber: true,
  };
}

export function maskCall(material: Material, call: RefusedCall): MaskedCall {
  const texts = [
    call.tool,
    call.intent,
    call.rationale ?? "",
    call.factsJson ?? "",
    ...call.reasons.map(({ message }) => message),
  ];
  const argsLength = SCANS * texts.reduce((sum, text) => sum + text.length, material.argsLength);
  payForArgs({ ...material, argsLength: argsLength + (call.analysisJson?.length ?? 0) });
  payForScan({ ...material, argsLength });
  try {
    return maskFound(material, call);
  } catch {
    return maskWhole(material, call);
  }
}

/** A limit's total gives away the amount in it. */
export function maskReasons(reasons: Reason[], { messages, hasMaskedNumber }: MaskedCall): Reason[] {
  return reasons.map((reason) => ({
    ...reason,
    message:
      hasMaskedNumber && reason.code === "limit"
        ? `The limit “${reason.rule}” does not cover this call.`
        : (messages.get(reason.message) ?? reason.message),
  }));
}
