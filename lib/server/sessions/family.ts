import { AppError, notFound } from "@/lib/core/errors";
import { ToolSet } from "@/lib/core/policy/tool-patterns";
import { type PreparedPart, preparePart } from "@/lib/core/provenance/prepare-part";
import type { Part } from "@/lib/core/schema/part";
import type { Principal, Trigger } from "@/lib/core/schema/session";
import { type Actor, canSee } from "@/lib/server/actors/actor";
import { sha256 } from "@/lib/server/actors/credentials";
import { hasEnded } from "@/lib/server/actors/key-index";
import type { Session as SessionRow } from "@/lib/server/db/generated/client";
import type { Moment } from "@/lib/server/store/control";

export interface Session extends Omit<SessionRow, "tools" | "trigger"> {
  principal: Principal;
  principalDigest: string;
  tools: Pick<ToolSet, "has"> & Iterable<string>;
  trigger: Trigger;
}

export interface HeldPart {
  sessionId: string;
  bytes: number;
  prepared: PreparedPart;
}

/** A root session, its descendants and all their parts, as of one revision. It is never changed in place. */
export interface Family {
  root: Session;
  revision: number;
  sessions: ReadonlyMap<string, Session>;
  /** In order: a part's `ref` is its index plus one. */
  parts: readonly HeldPart[];
}

export function digestOfPrincipal({ principalJson }: Pick<SessionRow, "principalJson">): string {
  return sha256(principalJson).slice(0, 32);
}

export function toSession(row: SessionRow): Session {
  return {
    ...row,
    principal: JSON.parse(row.principalJson),
    principalDigest: digestOfPrincipal(row),
    tools: new ToolSet(row.tools),
    trigger: row.trigger as Trigger,
  };
}

export function holdPart(sessionId: string, part: Part): HeldPart {
  const { content, ...labels } = part;
  const bytes = Buffer.byteLength(content);
  // Labels count only when they are bulky, so that a quota of 32 MiB holds 32 MiB of content.
  const bulk = Math.max(0, JSON.stringify(labels).length - 1024);
  return { sessionId, bytes: bytes + bulk, prepared: preparePart(part) };
}

export function sessionFor(actor: Actor, family: Family, id: string): Session {
  const session = family.sessions.get(id);
  if (!session || !canSee(actor, session)) throw notFound("session");
  return session;
}

export function refuseEnded(session: Session, { control }: Moment): void {
  if (hasEnded(session, control)) {
    throw new AppError("session_ended", "This session has been ended. Open a new one.", { reason: "ended" });
  }
}

export function openSessionFor(actor: Actor, family: Family, id: string, at: Moment): Session {
  const session = sessionFor(actor, family, id);
  refuseEnded(session, at);
  const end = (actor.type === "session_token" && session.tokensExpireAt) || session.expiresAt;
  if (end <= at.now) {
    // Gateways of version 0.1.0 know an expired session by these very words.
    throw new AppError("session_ended", "This session has expired. Open a new one.", { reason: "expired" });
  }
  return session;
}

/** The ids of a session and its ancestors. */
export function lineage(family: Family, sessionId: string): Set<string> {
  const ids = new Set<string>();
  for (let id: string | null | undefined = sessionId; id; id = family.sessions.get(id)?.parentId) ids.add(id);
  return ids;
}

/** The parts that a session saw when its family held `count` of them: its own and its ancestors'. */
export function heldBy(family: Family, sessionId: string, count: number): HeldPart[] {
  const visible = lineage(family, sessionId);
  return family.parts.filter((held) => held.prepared.part.ref <= count && visible.has(held.sessionId));
}

const allTrusted = new WeakMap<Family["parts"], boolean>();

/**
 * Whether nothing that an outsider could write has reached the family. An external trigger and a hand-off are
 * stored as untrusted parts, so they count too.
 */
export function isClean({ root, parts }: Family): boolean {
  if (root.exposed) return false;
  if (!allTrusted.has(parts))
    allTrusted.set(
      parts,
      parts.every(({ prepared }) => prepared.part.trusted),
    );
  return allTrusted.get(parts) === true;
}

/** Whether letting this tool run ends the family's cleanness: its result may reach the agent without being reported. */
export function isExposedBy(family: Family, tool: { output?: string } | undefined): boolean {
  return tool?.output !== "trusted" && isClean(family);
}
