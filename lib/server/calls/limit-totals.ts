import Big from "big.js";
import { amountAt } from "@/lib/core/gate/check-limits";
import type { Limit } from "@/lib/core/schema/policy";
import type { Tx } from "@/lib/server/db/database";
import { type Call as CallRow, Prisma } from "@/lib/server/db/generated/client";
import { firstIdAt } from "./call-ids";

/** An allowed call gets its id and its decision in one request, so far less than this apart. */
const ID_SLACK_MS = 300_000;

/** Whose calls a limit counts. */
export type Spender = Pick<CallRow, "rootId" | "agent" | "principalId" | "tenant">;

export interface Reckoning {
  now: Date;
  /** For a call that is already decided: count only those decided before it. */
  before?: { id: string; decidedAt: Date };
  /** Holds the limits until the step ends, so that the totals are still true when its call joins them. */
  lock?: boolean;
  /** For a step that holds the locks already: the totals that it knows, by `tallyName`. Others are added. */
  tallies?: Map<string, string>;
}

function sameSpender({ per = "principal" }: Limit, spender: Spender): Prisma.Sql {
  const tenant =
    spender.tenant === null ? Prisma.sql`c.tenant IS NULL` : Prisma.sql`c.tenant = ${spender.tenant}`;
  return {
    principal: Prisma.sql`c.principal_id = ${spender.principalId} AND ${tenant}`,
    tenant,
    agent: Prisma.sql`c.agent = ${spender.agent}`,
    session: Prisma.sql`c.root_id = ${spender.rootId}::uuid`,
    all: Prisma.sql`true`,
  }[per];
}

/** A call that was withdrawn, or that expired unredeemed, can never run, and so does not count. */
function counted(limit: Limit, spender: Spender, { now, before }: Reckoning): Prisma.Sql {
  const since = new Date((before?.decidedAt ?? now).getTime() - limit.window * 1000);
  const conditions = [
    sameSpender(limit, spender),
    Prisma.sql`c.decided_at > ${since}`,
    // Changes no result. It lets indexes find the calls without one on every call's `decided_at`.
    Prisma.sql`(c.id >= ${firstIdAt(since.getTime() - ID_SLACK_MS)}::uuid
      OR (c.decision = 'REQUIRE_HUMAN_APPROVAL' AND c.decided_at > ${since}))`,
    Prisma.sql`(c.status = 'redeemed' OR (c.status = 'approved' AND c.expires_at > ${now}))`,
  ];
  if (limit.tools) conditions.push(Prisma.sql`c.tool = ANY(${limit.tools}::text[])`);
  if (before)
    conditions.push(
      Prisma.sql`(c.decided_at, c.id) < (${before.decidedAt}::timestamptz, ${before.id}::uuid)`,
    );
  return Prisma.join(conditions, " AND ");
}

/** Amounts are read from the arguments once and kept, so a new limit also counts the calls made before it. */
async function sum(tx: Tx, path: string, where: Prisma.Sql, keep: boolean): Promise<string> {
  const [row] = await tx.$queryRaw<{ known: string; unread: [string, string][] }[]>`
    SELECT coalesce(sum(a.amount::numeric), 0)::text AS known,
      coalesce(json_agg(json_build_array(c.id, c.args_json) ORDER BY c.id) FILTER (WHERE a.call_id IS NULL), '[]') AS unread
    FROM calls c LEFT JOIN call_amounts a ON a.call_id = c.id AND a.path = ${path} WHERE ${where}`;
  const data = (row?.unread ?? []).map(([callId, argsJson]) => ({
    callId,
    path,
    amount: amountAt(JSON.parse(argsJson), path)?.size.toFixed() ?? "0",
  }));
  if (keep && data.length > 0) await tx.callAmount.createMany({ data, skipDuplicates: true });
  return data.reduce((total, { amount }) => total.plus(amount), new Big(row?.known ?? 0)).toFixed();
}

async function count(tx: Tx, where: Prisma.Sql): Promise<string> {
  const [row] = await tx.$queryRaw<{ count: string }[]>`SELECT count(*)::text FROM calls c WHERE ${where}`;
  return row?.count ?? "0";
}

/** The same for all spenders whose calls this limit counts together. */
export function tallyName(limit: Limit, spender: Spender): string {
  return JSON.stringify([limit.id, sameSpender(limit, spender).values]);
}

export async function lockTallies(tx: Tx, names: string[]): Promise<void> {
  await tx.$executeRaw`
    SELECT pg_advisory_xact_lock(104, key)
    FROM (SELECT DISTINCT hashtext(name) AS key FROM unnest(${names}::text[]) AS name ORDER BY key) AS keys`;
}

/** By limit id, what the calls in its window add up to. */
export async function limitTotals(
  tx: Tx,
  limits: readonly Limit[],
  spender: Spender,
  reckoning: Reckoning,
): Promise<Map<string, string>> {
  const { lock = false, tallies } = reckoning;
  const totals = new Map<string, string>();
  if (lock && limits.length > 0)
    await lockTallies(
      tx,
      limits.map((limit) => tallyName(limit, spender)),
    );
  for (const limit of limits) {
    const [name, where] = [tallyName(limit, spender), counted(limit, spender, reckoning)];
    const total =
      tallies?.get(name) ??
      (await (limit.sum ? sum(tx, limit.sum, where, lock || Boolean(tallies)) : count(tx, where)));
    tallies?.set(name, total);
    totals.set(limit.id, total);
  }
  return totals;
}
