import type { CompiledPolicy } from "@/lib/core/gate/compiled-policy";
import { isClarification } from "@/lib/core/provenance/part-type";
import { isTextMedia } from "@/lib/core/provenance/text-media";
import type { JsonObject } from "@/lib/core/schema/common";
import type { Authority, Part, PartInput } from "@/lib/core/schema/part";
import type { Tx } from "@/lib/server/db/database";
import type { Call as CallRow } from "@/lib/server/db/generated/client";

export function claimsTrust(authority: Authority): boolean {
  return authority === "system" || authority === "developer" || authority === "user";
}

const SOURCE_CALL = {
  id: true,
  sessionId: true,
  status: true,
  tool: true,
  argsJson: true,
  would: true,
  argsDigest: true,
  submittedDigest: true,
} as const;
export type SourceCall = Pick<CallRow, keyof typeof SOURCE_CALL>;

/** By call id, the arguments of the allowed calls among these parts' whose tool has `output: trusted`. */
export async function trustedCalls(
  tx: Tx,
  {
    policy,
    sessionIds,
    inputs,
  }: { policy: CompiledPolicy; sessionIds: Set<string>; inputs: (PartInput & { call?: SourceCall })[] },
): Promise<Map<string, JsonObject>> {
  const results = inputs.filter(({ authority, call_id }) => authority === "tool_output" && call_id);
  if (results.length === 0) return new Map();
  const isTrusted = (tool: string): boolean => policy.tools.get(tool)?.output === "trusted";
  const tools = [...policy.tools.keys()].filter(isTrusted);
  if (tools.length === 0) return new Map();
  const calls = results.flatMap(({ call }) => call ?? []);
  const ids = results.flatMap(({ call, call_id = [] }) => (call ? [] : call_id));
  const where = { id: { in: ids }, OR: [{ tool: { in: tools } }, { pattern: { in: tools } }] };
  if (ids.length > 0) calls.push(...(await tx.call.findMany({ where, select: SOURCE_CALL })));
  const known = calls.filter(
    (call) =>
      sessionIds.has(call.sessionId) &&
      ["approved", "redeemed"].includes(call.status) &&
      isTrusted(call.tool) &&
      // Output may echo its call's arguments, and those of a masked observed call are no longer known.
      (!call.would || call.argsDigest === call.submittedDigest),
  );
  return new Map(known.map((call) => [call.id, JSON.parse(call.argsJson)]));
}

/** The verdict on a part that the host supplied. Trust needs positive evidence, so any doubt is a no. */
export function judgeTrust(
  input: PartInput,
  known: { turn: number; calls: Map<string, JsonObject>; isTrustedSource(id: string): boolean },
): Pick<Part, "trusted" | "added_in_turn" | "call_args"> {
  const callArgs = input.authority === "tool_output" ? known.calls.get(input.call_id ?? "") : undefined;
  const trusted =
    (claimsTrust(input.authority) || callArgs !== undefined) &&
    !isClarification(input) &&
    isTextMedia(input.media_type) &&
    (input.derived_from ?? []).every(known.isTrustedSource);
  if (!trusted) return { trusted };
  return { trusted, added_in_turn: input.authority === "user" ? known.turn : undefined, call_args: callArgs };
}
