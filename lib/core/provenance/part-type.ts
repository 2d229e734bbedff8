import type { PartInput } from "@/lib/core/schema/part";

type Typed = Pick<PartInput, "type">;

/** `type` is a free label that people write, so case and surrounding spaces do not count. */
export function hasType(part: Typed, type: "clarification" | "handoff"): boolean {
  return part.type?.trim().toLowerCase() === type;
}

/** The answer to the agent's own question. The agent framed it, so it vouches for nothing. */
export function isClarification(part: Typed): boolean {
  return hasType(part, "clarification");
}
