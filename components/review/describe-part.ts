import { hasType, isClarification } from "@/lib/core/provenance/part-type";
import { isTextMedia } from "@/lib/core/provenance/text-media";
import type { Authority, Part } from "@/lib/core/schema/part";

const AUTHORITY_LABELS: Record<Authority, string> = {
  system: "System",
  developer: "Developer",
  user: "User",
  tool_output: "Tool output",
  untrusted_data: "Outside data",
};

export function partName({ turn, id }: Part): string {
  return turn ? `Request in turn ${turn}` : id;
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
