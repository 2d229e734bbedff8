// Indexing each call's words would cost as much as its submit. So the index holds a block's words once, and says which blocks to read.
import { MAX } from "uuid";
import type { Terms } from "@/lib/core/search/words";
import type { Tx } from "@/lib/server/db/database";
import { Prisma } from "@/lib/server/db/generated/client";

/** A block ends at whichever comes first. One that is collected again may have grown to twice this. */
const BLOCK = { calls: 400, bytes: 300_000 };
const LONGEST_WORD = 24;
/** So short a beginning is indexed as a word, since a great many words may share it. */
const SHORT_START = 3;

function lexeme(word: string): string {
  const letters = [...word];
  return `'${letters.slice(0, LONGEST_WORD).join("")}'${letters.length > SHORT_START ? ":*" : ""}`;
}

/** A query for `after_id` and `last_id` of the blocks that may hold a match. */
export function blocksHolding(terms: Terms): Prisma.Sql {
  const allWords = (form: string): string => form.trim().split(" ").map(lexeme).join(" & ");
  const sought = terms.map((forms) => `(${forms.map(allWords).join(" | ")})`).join(" & ");
  return Prisma.sql`SELECT * FROM blocks_holding(${`'*' | ${sought}`}::text::tsquery)`;
}

/** Goes with every write of these calls' texts. */
export async function markStale(tx: Tx, callIds: string[]): Promise<void> {
  await tx.$executeRaw`
    UPDATE search_blocks SET words = '*', is_stale = true WHERE NOT is_stale AND last_id = ANY(ARRAY(
      SELECT DISTINCT (SELECT last_id FROM search_blocks WHERE last_id >= id ORDER BY last_id LIMIT 1)
      FROM unnest(${callIds}::uuid[]) AS id))`;
}

/** Where the first block within a stale one ends. The newest has no end until it is full. */
async function firstEnd(tx: Tx, afterId: string, lastId: string): Promise<string | undefined> {
  const texts = await tx.$queryRaw<{ id: string; bytes: number }[]>`
    SELECT call_id AS id, octet_length(text) AS bytes FROM call_texts WHERE call_id > ${afterId}::uuid
    ORDER BY call_id LIMIT ${2 * BLOCK.calls}`;
  let [bytes, end]: [number, string?] = [0];
  for (const [index, text] of texts.entries()) {
    if (text.id > lastId) break;
    bytes += text.bytes;
    const fill = Math.max((index + 1) / BLOCK.calls, bytes / BLOCK.bytes);
    if (fill >= 1) end ??= text.id;
    if (fill >= 2) return end;
  }
  return lastId === MAX ? end : lastId;
}

/** Collects the words of one block, and returns whether any was due. No text may be written meanwhile. */
export async function collectBlock(tx: Tx): Promise<boolean> {
  const stale = await tx.searchBlock.findFirst({ where: { isStale: true }, orderBy: { lastId: "asc" } });
  const end = stale && (await firstEnd(tx, stale.afterId, stale.lastId));
  if (!stale || !end) return false;
  const where = { lastId: stale.lastId };
  if (end === stale.lastId) await tx.searchBlock.delete({ where });
  else await tx.searchBlock.update({ where, data: { afterId: end } });
  await tx.$executeRaw`
    INSERT INTO search_blocks (after_id, last_id, words, is_stale)
    VALUES (${stale.afterId}::uuid, ${end}::uuid, words_between(${stale.afterId}::uuid, ${end}::uuid, ${LONGEST_WORD}::int), false)`;
  return true;
}
