import { LRUCache } from "lru-cache";
import { notFound } from "@/lib/core/errors";
import type { Tx } from "@/lib/server/db/database";
import { perReplica } from "@/lib/server/store/runtime";
import { type Family, type HeldPart, holdPart, toSession } from "./family";

const CACHE_BYTES = 96 * 1024 * 1024;
/** The most text that a session can have indexed on the serving thread. Larger ones are indexed on others. */
const INDEXED_BYTES = 192 * 1024;
/** The letters and indexes that tracing adds to a text. */
const INDEX_BYTES_PER_BYTE = 6;
const OVERHEAD_BYTES = 1024;
/** Parts are read so much at a time, so that reading a large family holds up nobody. */
const PAGE_BYTES = 1024 * 1024;

function sizeOf({ sessions, parts }: Family): number {
  const bytes = parts.reduce((sum, part) => sum + part.bytes, 0);
  const indexes = Math.min(bytes, sessions.size * INDEXED_BYTES) * INDEX_BYTES_PER_BYTE;
  return Math.min(CACHE_BYTES, bytes + indexes + (sessions.size + parts.length) * OVERHEAD_BYTES);
}

/** The parts that follow the first `count`, as far as fit in a page. A larger part comes only if `mayBeLarge`. */
async function readPage(
  tx: Tx,
  rootId: string,
  count: number,
  mayBeLarge: boolean,
): Promise<{ parts: HeldPart[]; isLast: boolean }> {
  const rows = await tx.$queryRaw<{ sessionId: string; json: string | null }[]>`
    SELECT session_id AS "sessionId", CASE WHEN fits THEN part_json END AS json
    FROM (
      SELECT *, lag(fits, 1, true) OVER (ORDER BY ref) AS follows_fitting
      FROM (
        SELECT ref, session_id, part_json,
          sum(octet_length(part_json)) OVER (ORDER BY ref) <= ${PAGE_BYTES} OR (${mayBeLarge} AND ref = ${count + 1}) AS fits
        FROM parts WHERE root_id = ${rootId}::uuid AND ref > ${count}
      ) AS sized
    ) AS marked WHERE follows_fitting ORDER BY ref`;
  const parts = rows.flatMap(({ sessionId, json }) =>
    json === null ? [] : holdPart(sessionId, JSON.parse(json)),
  );
  return { parts, isLast: parts.length === rows.length };
}

/** Keeps families between calls. What it holds may be out of date; each commit checks the revision. */
class FamilyCache {
  private readonly families = new LRUCache<string, Family>({ maxSize: CACHE_BYTES, sizeCalculation: sizeOf });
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

  /** For use outside a step. Requests that miss together share one read. */
  cachedOrLoaded(tx: Tx, rootId: string): Family | Promise<Family> {
    const known = this.families.get(rootId) ?? this.loading.get(rootId);
    if (known) return known;
    const loaded = this.read(tx, rootId, undefined).finally(() => this.loading.delete(rootId));
    this.loading.set(rootId, loaded);
    return loaded;
  }

  /** The family as it now stands. For use outside a step. */
  async load(tx: Tx, rootId: string): Promise<Family> {
    const known = await this.cachedOrLoaded(tx, rootId);
    const [root] = await tx.$queryRaw<
      { revision: number }[]
    >`SELECT revision FROM sessions WHERE id = ${rootId}::uuid`;
    return root?.revision === known.revision ? known : this.read(tx, rootId, known);
  }

  /** For a step that holds the family's lock. Undefined if `known` lacks too much to read under a lock. */
  async catchUp(tx: Tx, known: Family): Promise<Family | undefined> {
    const { family, isWhole } = await this.readSome(tx, known.root.id, known, false);
    return isWhole ? family : undefined;
  }

  /** The family with at least the parts that a call saw. Those never change, so any such copy will do. */
  async holding(tx: Tx, call: { rootId: string; sessionId: string; partsHeld: number }): Promise<Family> {
    const known = await this.cachedOrLoaded(tx, call.rootId);
    return known.sessions.has(call.sessionId) && known.parts.length >= call.partsHeld
      ? known
      : this.load(tx, call.rootId);
  }

  remember(family: Family): void {
    const known = this.families.peek(family.root.id);
    if (!known || known.revision < family.revision) this.families.set(family.root.id, family);
  }

  private async read(tx: Tx, rootId: string, known: Family | undefined): Promise<Family> {
    return (await this.readSome(tx, rootId, known, true)).family;
  }

  private async readSome(
    tx: Tx,
    rootId: string,
    known: Family | undefined,
    toTheEnd: boolean,
  ): Promise<{ family: Family; isWhole: boolean }> {
    const rows = await tx.session.findMany({ where: { rootId } });
    const sessions = new Map(rows.map((row) => [row.id, toSession(row)]));
    const root = sessions.get(rootId);
    if (!root) throw notFound("session");
    let parts = known && Boolean(known.root.erasedAt) === Boolean(root.erasedAt) ? known.parts : [];
    let isWhole: boolean;
    do {
      const page = await readPage(tx, rootId, parts.length, toTheEnd);
      [parts, isWhole] = [parts.concat(page.parts), page.isLast];
    } while (toTheEnd && !isWhole);
    const family = { root, revision: root.revision, sessions, parts };
    if (isWhole) this.remember(family);
    return { family, isWhole };
  }
}

export const families = perReplica("families", () => new FamilyCache());
