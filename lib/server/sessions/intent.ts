import { EXCERPT_LENGTH } from "@/lib/core/limits";
import type { Part } from "@/lib/core/schema/part";
import type { OpenTurn } from "@/lib/core/schema/session";
import type { Session } from "./family";

export function intentStartJson({ intent }: OpenTurn): string {
  return JSON.stringify(intent.slice(0, EXCERPT_LENGTH));
}

/** A turn's intent as a part. A child session's is the model's words, and an external one a stranger's. */
export function intentPart(session: Session, turn: number, input: OpenTurn): Omit<Part, "ref"> {
  const { intent, trigger, intent_id, stated_by, replying_to } = input;
  const isRoot = session.parentId === null;
  const trusted = isRoot && trigger !== "external";
  const name = isRoot ? "intent" : "handoff";
  return {
    id: turn === 1 ? name : `${name}-${turn}`,
    content: intent,
    authority: trusted ? "user" : "untrusted_data",
    source: isRoot ? (stated_by === "operator" ? stated_by : trigger) : "model",
    intent_id,
    replying_to,
    type: name,
    supplied_by: "host",
    trusted,
    turn: isRoot ? turn : undefined,
  };
}

export const INTENT_ID = /^(?:intent|handoff)(?:-(\d+))?$/;

/** The turn whose intent this part is, in a root or a child session. The host cannot use these ids itself. */
export function turnStatedBy({ id, supplied_by }: Part): number | undefined {
  const match = supplied_by === "host" && INTENT_ID.exec(id);
  return match ? Number(match[1] ?? 1) : undefined;
}

/** A session lives for its own time, and never longer than its parent. */
export function lifetimeEnd(now: Date, ttlSeconds: number, parent: Session | undefined): Date {
  return new Date(Math.min(now.getTime() + ttlSeconds * 1000, parent?.expiresAt.getTime() ?? Infinity));
}
