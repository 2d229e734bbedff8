import { LRUCache } from "lru-cache";
import { AppError, notFound } from "@/lib/core/errors";
import { type PreparedPart, preparePart } from "@/lib/core/provenance/prepare-part";
import type { Part } from "@/lib/core/schema/part";
import type { Principal, Trigger } from "@/lib/core/schema/session";
import { type Actor, canSee } from "@/lib/server/actors/actor";
import { hasEnded } from "@/lib/server/actors/key-index";
import type { Tx } from "@/lib/server/db/database";
import type { Session as SessionRow } from "@/lib/server/db/generated/client";
import type { Moment } from "@/lib/server/store/control";
import { perReplica } from "@/lib/server/store/runtime";

export interface Session extends Omit<SessionRow, "tools" | "trigger"> {
  principal: Principal;
  tools: ReadonlySet<string>;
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

export function toSession(row: SessionRow): Session {
  return {
    ...row,
    principal: JSON.parse(row.principalJson),
    tools: new Set(row.tools),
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

export function openSessionFor(actor: Actor, family: Family, id: string, { control, now }: Moment): Session {
  const session = sessionFor(actor, family, id);
  if (hasEnded(session, control)) {
    throw new AppError("session_ended", "This session has been ended. Open a new one.", { reason: "ended" });
  }
  if (session.expiresAt <= now) {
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
export function partsSeen(
  family: Family,
  sessionId: string,
  count: number = family.parts.length,
): PreparedPart[] {
  const visible = lineage(family, sessionId);
  const seen: PreparedPart[] = [];
  for (const held of family.parts) {
    if (held.prepared.part.ref <= count && visible.has(held.sessionId)) seen.push(held.prepared);
  }
  return seen;
}

const CACHE_BYTES = 64 * 1024 * 1024;
/** The text itself, and the letters and indexes that tracing adds to it. */
const PREPARED_BYTES_PER_BYTE = 7;
const OVERHEAD_BYTES = 1024;

function sizeOf(family: Family): number {
  const overhead = (family.sessions.size + family.parts.length) * OVERHEAD_BYTES;
  return Math.min(
    CACHE_BYTES,
    family.parts.reduce((sum, part) => sum + part.bytes * PREPARED_BYTES_PER_BYTE, overhead),
  );
}

/** Keeps parts prepared between calls. What it holds may be out of date; each commit checks the revision. */
export class FamilyCache {
  /** Evicted, but a request may still hold them, and have spent seconds on preparing their parts. */
  private readonly evicted = new LRUCache<string, WeakRef<Family>>({ max: 256 });
  private readonly families = new LRUCache<string, Family>({
    maxSize: CACHE_BYTES,
    sizeCalculation: sizeOf,
    dispose: (family, rootId, reason) => {
      if (reason === "evict") this.evicted.set(rootId, new WeakRef(family));
    },
  });
  private readonly loading = new Map<string, Promise<Family>>();
  private readonly roots = new LRUCache<string, string>({ max: 50_000 });

  async rootOf(tx: Tx, sessionId: string): Promise<string> {
    const known = this.roots.get(sessionId);
    if (known) return known;
    const row = await tx.session.findUnique({ where: { id: sessionId }, select: { rootId: true } });
    if (!row) throw notFound("session");
    this.roots.set(sessionId, row.rootId);
    return row.rootId;
  }

  private cached(rootId: string): Family | undefined {
    return this.families.get(rootId) ?? this.evicted.get(rootId)?.deref();
  }

  /** For use outside a step. Requests that miss together share one read. */
  cachedOrLoaded(tx: Tx, rootId: string): Family | Promise<Family> {
    const known = this.cached(rootId) ?? this.loading.get(rootId);
    if (known) return known;
    const loaded = this.load(tx, rootId).finally(() => this.loading.delete(rootId));
    this.loading.set(rootId, loaded);
    return loaded;
  }

  /** Inside a step, call this before changing the family, since the result is cached as committed. */
  async load(tx: Tx, rootId: string): Promise<Family> {
    const known = this.cached(rootId);
    const rows = await tx.session.findMany({ where: { rootId } });
    const sessions = new Map(rows.map((row) => [row.id, toSession(row)]));
    const root = sessions.get(rootId);
    if (!root) throw notFound("session");
    if (known?.revision === root.revision) return known;

    const kept = known && Boolean(known.root.erasedAt) === Boolean(root.erasedAt) ? known.parts : [];
    const added = await tx.part.findMany({
      where: { rootId, ref: { gt: kept.length } },
      orderBy: { ref: "asc" },
    });
    const parts = kept.concat(added.map((row) => holdPart(row.sessionId, JSON.parse(row.partJson))));
    const family = { root, revision: root.revision, sessions, parts };
    this.remember(family);
    return family;
  }

  /** The family with at least the parts that a call saw. Those never change, so any such copy will do. */
  async holding(tx: Tx, call: { rootId: string; sessionId: string; partsHeld: number }): Promise<Family> {
    const known = this.cached(call.rootId);
    return known?.sessions.has(call.sessionId) && known.parts.length >= call.partsHeld
      ? known
      : this.load(tx, call.rootId);
  }

  remember(family: Family): void {
    const known = this.families.peek(family.root.id);
    if (!known || known.revision < family.revision) this.families.set(family.root.id, family);
  }
}

export const families = perReplica("families", () => new FamilyCache());
