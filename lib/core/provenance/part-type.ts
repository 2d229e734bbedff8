import type { Part, PartInput } from "@/lib/core/schema/part";

type Typed = Pick<PartInput, "type">;

/** `type` is a free label that people write, so case and surrounding spaces do not count. */
export function hasType(part: Typed, type: "clarification" | "handoff"): boolean {
  return part.type?.trim().toLowerCase() === type;
}

/** The answer to the agent's own question. The agent framed it, so it vouches for nothing. */
export function isClarification(part: Typed): boolean {
  return hasType(part, "clarification");
}

/** What a tool server says of itself and its tools. */
export function isServerDescription(part: Typed): boolean {
  return /^instructions$|descriptions?$/.test(part.type?.trim().toLowerCase() ?? "");
}

/** The turn in which the user wrote the part, which may have been open then; undefined if the words are not theirs. */
export function turnSaid(part: Part, openTurn: number): number | undefined {
  const isTheirs = part.trusted && part.authority === "user" && !isClarification(part);
  return isTheirs ? (part.turn ?? part.added_in_turn ?? openTurn) : undefined;
}

/** The type of the part with which a session that continues another says what it lacks. */
export const EARLIER_SESSION = "earlier_session";

export function isEarlierSessionNotice({ type, supplied_by }: Pick<Part, "type" | "supplied_by">): boolean {
  return type === EARLIER_SESSION && supplied_by === "host";
}
