import { hasType, isClarification } from "@/lib/core/provenance/part-type";
import { isTextMedia } from "@/lib/core/provenance/text-media";
import type { CallContext } from "@/lib/core/schema/call";
import type { Authority, Part } from "@/lib/core/schema/part";

const AUTHORITY_LABELS: Record<Authority, string> = {
  system: "System",
  developer: "Developer",
  user: "User",
  tool_output: "Tool output",
  untrusted_data: "Outside data",
};

/** A part with the call that it is the result of, if the host named one. */
export type Source = Part & { call?: CallContext["source_calls"][number] };

export function sourcesOf({ parts, source_calls }: CallContext): Source[] {
  const calls = new Map(source_calls.map((call) => [call.id, call]));
  return parts.map((part) => ({ ...part, call: calls.get(part.call_id?.toLowerCase() ?? "") }));
}

/** The tool that the host says a result came from. What an agent reports goes by its id. */
export function toolOf({
  authority,
  supplied_by,
  source,
  call,
}: Pick<Source, "authority" | "supplied_by" | "source" | "call">): string | undefined {
  return call?.tool ?? (authority === "tool_output" && supplied_by === "host" ? source : undefined);
}

export function partName(part: Source): string {
  return part.turn ? `Request in turn ${part.turn}` : toolOf(part) || part.id;
}

/** Each label that came with the part stands behind a word of ours, so that none can pass for an authority. */
export function partFacts(part: Omit<Part, "content">): [name: string, value: string][] {
  const facts = {
    Authority:
      !part.trusted && /^(system|developer|user)$/.test(part.authority)
        ? `${AUTHORITY_LABELS[part.authority]}, not trusted here`
        : AUTHORITY_LABELS[part.authority],
    From: part.source,
    Type: part.type,
    Format: part.media_type,
    Class: part.classification,
    Owner: part.owner,
    Address: part.uri,
  };
  return Object.entries(facts).flatMap(([name, value]) => (value ? [[name, value]] : []));
}

/** What sets a part apart from ordinary context. */
export function partMarks(part: Part, turn: number): string[] {
  const marks = {
    "Earlier turn": (part.turn ?? part.added_in_turn ?? turn) < turn,
    "External trigger": part.turn !== undefined && !part.trusted,
    "Clarification: vouches for nothing": isClarification(part),
    "Hand-off: a model's words": hasType(part, "handoff") && part.supplied_by === "host",
    "Reported by the agent": part.supplied_by === "agent",
    "Not text: could not be traced": !isTextMedia(part.media_type),
  };
  return Object.entries(marks).flatMap(([mark, applies]) => (applies ? [mark] : []));
}

/** Green is for the user's own words. The host's text is real, and nobody's wish. */
export function toneOf({ trusted, authority }: Part): "success" | "accent" | "warning" {
  if (!trusted) return "warning";
  return authority === "user" ? "success" : "accent";
}
