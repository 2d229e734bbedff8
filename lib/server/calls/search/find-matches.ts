import { MAX, NIL } from "uuid";
import type { Terms } from "@/lib/core/search/words";
import type { Tx } from "@/lib/server/db/database";
import { Prisma } from "@/lib/server/db/generated/client";
import { newestIds, type Scope, type Window } from "../call-windows";
import { ownRowsSql } from "../need-to-know";
import { blocksHolding } from "./blocks";

/** A common word fills its page from the newest calls, and a person may have no more. */
const READ_DIRECTLY = 200;
const FIRST_BLOCKS = 4;
const MOST_BLOCKS = 256;
const MOST_MATCHES = 4000;

/** Forms hold no sign that LIKE reads. */
function includes(terms: Terms): Prisma.Sql {
  const ofTerm = (forms: string[]): Prisma.Sql =>
    Prisma.join(
      forms.map((form) => Prisma.sql`text LIKE ${`%${form}%`}`),
      " OR ",
      "(",
      ")",
    );
  return terms.length > 0 ? Prisma.join(terms.map(ofTerm), " AND ") : Prisma.sql`false`;
}

/** `OFFSET 0` keeps it a look-up for each call. */
function matches(terms: Terms, id: Prisma.Sql): Prisma.Sql {
  return Prisma.sql`EXISTS (SELECT FROM call_texts WHERE call_id = ${id} AND ${includes(terms)} OFFSET 0)`;
}

/** The ids of all matches in a short lane. */
export async function allMatches(tx: Tx, { lane }: Scope, terms: Terms): Promise<string[]> {
  const rows = await tx.$queryRaw<{ id: string }[]>`
    SELECT id FROM calls WHERE ${lane.sql} AND ${matches(terms, Prisma.sql`calls.id`)}`;
  return rows.map(({ id }) => id);
}

/** A query for the ids of the matches in `block`. It starts from the person's calls or the lane's, if those are fewer. */
function inBlock({ person, lane, narrowing }: Scope, terms: Terms): Prisma.Sql {
  const within = (id: Prisma.Sql): Prisma.Sql =>
    Prisma.sql`${id} > block.after_id AND ${id} <= block.last_id`;
  const callId = Prisma.sql`call_id`;
  if (!person && !lane.isWhole) {
    return Prisma.sql`SELECT id FROM calls
      WHERE ${within(Prisma.sql`id`)} AND ${lane.sql} AND ${narrowing} AND ${matches(terms, Prisma.sql`calls.id`)}`;
  }
  const found = person
    ? Prisma.sql`SELECT DISTINCT call_id AS id FROM call_readers own WHERE ${within(callId)} AND ${ownRowsSql(person)}
        AND ${matches(terms, Prisma.sql`own.call_id`)}`
    : Prisma.sql`SELECT call_id AS id FROM call_texts WHERE ${within(callId)} AND ${includes(terms)}`;
  return Prisma.sql`SELECT id FROM (${found}) AS found
    WHERE EXISTS (SELECT FROM calls WHERE id = found.id AND ${lane.sql} AND ${narrowing} OFFSET 0)`;
}

interface Stretch {
  before: string | undefined;
  size: number;
}

async function amongNewest(tx: Tx, scope: Scope, terms: Terms, { before, size }: Stretch): Promise<Window> {
  const rows = await tx.$queryRaw<{ id: string; isMatch: boolean }[]>`
    SELECT id, ${matches(terms, Prisma.sql`newest.id`)} AS "isMatch"
    FROM (${newestIds(scope, before, size)}) AS newest ORDER BY id DESC`;
  const ids = rows.flatMap(({ id, isMatch }) => (isMatch ? id : []));
  return { where: ids.length > 0 ? { id: { in: ids } } : null, end: rows[size - 1]?.id };
}

/** The newest `size` matches in the next few blocks that the index names. */
async function amongBlocks(
  tx: Tx,
  scope: Scope,
  terms: Terms,
  { before = MAX, size, blocks }: Stretch & { blocks: number },
): Promise<Window> {
  const [{ ids, starts }] = await tx.$queryRaw<[{ ids: string[]; starts: string[] }]>`
    WITH block AS MATERIALIZED (
      SELECT after_id, least(last_id, ${before}::uuid) AS last_id FROM (${blocksHolding(terms)}) AS held
      WHERE after_id < ${before}::uuid AND held.last_id >= ${scope.ids.gte ?? NIL}::uuid
      ORDER BY after_id DESC LIMIT ${blocks})
    SELECT ARRAY(SELECT after_id::text FROM block ORDER BY block.after_id DESC) AS starts, ARRAY(
      SELECT id::text FROM block, LATERAL (
        SELECT id FROM (${inBlock(scope, terms)}) AS every WHERE id <> ${before}::uuid ORDER BY id DESC LIMIT ${size}
      ) AS matched ORDER BY matched.id DESC LIMIT ${size}) AS ids`;
  const lastStart = starts[blocks - 1];
  // A block's `after_id` is itself the last call of the block before, which is still to be read.
  return {
    where: ids.length > 0 ? { id: { in: ids } } : null,
    end: ids[size - 1] ?? (lastStart && idAfter(lastStart)),
  };
}

function idAfter(id: string): string {
  const hex = (BigInt(`0x${id.replaceAll("-", "")}`) + 1n).toString(16).padStart(32, "0");
  return hex.replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
}

/** All the matches below `before`, newest first, some at a time. */
export async function* matchWindows(
  tx: Tx,
  scope: Scope,
  terms: Terms,
  { before, size }: Stretch,
): AsyncGenerator<Window> {
  if (terms.length === 0) return;
  let window = await amongNewest(tx, scope, terms, { before, size: READ_DIRECTLY });
  yield window;
  for (let blocks = FIRST_BLOCKS; window.end; blocks = Math.min(blocks * 4, MOST_BLOCKS)) {
    window = scope.lane.isShort
      ? await amongNewest(tx, scope, terms, { before: window.end, size: MOST_MATCHES })
      : await amongBlocks(tx, scope, terms, { before: window.end, size, blocks });
    yield window;
    size = Math.min(size * 2, MOST_MATCHES);
  }
}
