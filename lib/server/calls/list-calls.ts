import { isOpen } from "@/lib/core/calls/life-cycle";
import { fieldError } from "@/lib/core/errors";
import { isPattern, matchesTool } from "@/lib/core/policy/tool-patterns";
import type { CallCounts, CallStatus, CallsPage, CallsQuery } from "@/lib/core/schema/call";
import type { Trigger } from "@/lib/core/schema/session";
import { Risk } from "@/lib/core/schema/trace";
import { type Terms, termsOf } from "@/lib/core/search/words";
import type { AppActor, PersonActor } from "@/lib/server/actors/actor";
import { type Call, Prisma } from "@/lib/server/db/generated/client";
import { likeTool } from "@/lib/server/db/like";
import { timeOfId } from "@/lib/server/store/call-ids";
import { toPage } from "@/lib/server/store/page";
import type { Runtime } from "@/lib/server/store/runtime";
import { maskIntents } from "@/lib/server/tasks/mask-sources";
import { idRangeOf, laneOf, type Scope, windows } from "./call-windows";
import { figureFilters, isByApproval } from "./figure-filters";
import { shownCalls } from "./masking";
import { confined, readableWhere } from "./need-to-know";
import { needsMe } from "./needs-me";
import { headlineOf, presentCall } from "./present";
import { recordOf } from "./record";
import { allMatches, matchWindows } from "./search/find-matches";
import { completeIndex } from "./search/index-calls";

/** Without `q`, a request starts no window after its time is up. */
const REQUEST_MS = 100;
/** How many rows are read at a time after some were left out. */
const READ_ON = 50;

interface Search {
  scope: Scope;
  conditions: Prisma.CallWhereInput[];
  /** Of `q`. */
  terms?: Terms;
}

interface Found {
  /** With one to spare if the page is full. */
  rows: Call[];
  /** Where the search stopped, if that was before the end and before the page was full. */
  stopped?: { id: string; cursor: string };
}

function withStatus(status: CallStatus, now: Date): Prisma.CallWhereInput[] {
  if (isOpen(status)) return [{ status, expiresAt: { gt: now } }];
  if (status !== "expired") return [{ status }];
  return [{ status }, { status: { in: ["pending", "approved"] }, expiresAt: { lte: now } }];
}

/** Prisma has no plain LIKE, but what both starts and ends with a pattern matches it whole. */
function named(tool: string | undefined): Prisma.StringFilter | string | undefined {
  return tool && isPattern(tool) ? { startsWith: likeTool(tool), endsWith: likeTool(tool) } : tool;
}

// Ids are version 7 UUIDs, which sort by time.
const ORDERS: Record<CallsQuery["sort"], Prisma.CallOrderByWithRelationInput[]> = {
  newest: [{ id: "desc" }],
  risk: [{ riskRank: "desc" }, { id: "desc" }],
  expires: [{ expiresAt: "asc" }, { id: "desc" }],
};

/** Someone else's call is refused as a missing one is. */
async function cursorCall(
  { db }: Runtime,
  { person }: Scope,
  id: string,
): Promise<Pick<Call, "riskRank" | "expiresAt">> {
  const call = await db.prisma.call.findFirst({
    where: { id, ...(person && readableWhere(person)) },
    select: { riskRank: true, expiresAt: true },
  });
  if (!call) throw fieldError("/cursor", "Must be the `next_cursor` of an earlier page");
  return call;
}

/** The calls that follow the cursor's in this order, whether or not that one still matches the filters. */
async function after(
  runtime: Runtime,
  scope: Scope,
  { cursor, sort }: CallsQuery,
): Promise<Prisma.CallWhereInput> {
  const [id] = cursor?.split("_") ?? [];
  if (!id) return {};
  return sort === "newest"
    ? { id: { lt: id } }
    : following({ id, ...(await cursorCall(runtime, scope, id)) }, sort);
}

function following(
  { id, riskRank, expiresAt }: Pick<Call, "id" | "riskRank" | "expiresAt">,
  sort: CallsQuery["sort"],
): Prisma.CallWhereInput {
  const older = { id: { lt: id } };
  if (sort === "newest") return older;
  if (sort === "risk") return { OR: [{ riskRank: { lt: riskRank } }, { riskRank, ...older }] };
  return { OR: [{ expiresAt: { gt: expiresAt } }, { expiresAt, ...older }] };
}

/** The rows as a list may show them. */
async function shownRows(runtime: Runtime, rows: Omit<Call, "analysisJson">[]): Promise<Call[]> {
  const calls = await shownCalls(runtime, rows);
  const records = calls.map(recordOf);
  const intents = await maskIntents(
    runtime,
    records.map(({ intent }) => intent),
  );
  return calls.map((call, index) => {
    const [record, intent] = [records[index], intents[index]];
    return intent === record?.intent ? call : { ...call, recordJson: JSON.stringify({ ...record, intent }) };
  });
}

/** Reads on past the rows that it leaves out, since a short page would give them away. */
async function find(
  runtime: Runtime,
  conditions: Prisma.CallWhereInput[],
  query: CallsQuery,
  most: number,
): Promise<Call[]> {
  const found: Call[] = [];
  for (let [take, rest]: [number, Prisma.CallWhereInput] = [most, {}]; ;) {
    const rows = await runtime.db.prisma.call.findMany({
      where: { AND: [...conditions, rest] },
      omit: { analysisJson: true },
      orderBy: ORDERS[query.sort],
      take,
    });
    const shown = await shownRows(runtime, rows);
    // The database matched the stored name. Showing a call for what is masked in it would confirm a guess.
    found.push(...shown.filter((call) => !query.tool || matchesTool(query.tool, call.tool)));
    const last = rows[take - 1];
    if (!last || found.length >= most) return found.slice(0, most);
    [take, rest] = [Math.max(most, READ_ON), following(last, query.sort)];
  }
}

/** The ranks that are still to be listed, highest first. A cursor that ends a window says which one it was in. */
async function ranksLeft(runtime: Runtime, scope: Scope, { cursor, risk }: CallsQuery): Promise<number[]> {
  const ranks = risk ? [Risk.options.indexOf(risk)] : [2, 1, 0, -1];
  const [id, place] = cursor?.split("_") ?? [];
  if (!id) return ranks;
  const reached = place ? Number(place) - 1 : (await cursorCall(runtime, scope, id)).riskRank;
  return ranks.filter((rank) => rank <= reached);
}

/** Reads window after window until the page is full. By risk, once for each rank. */
async function walk(
  runtime: Runtime,
  query: CallsQuery,
  { scope, conditions, terms }: Search,
): Promise<Found> {
  const { prisma } = runtime.db;
  const deadline = terms ? Infinity : performance.now() + REQUEST_MS;
  const size = query.limit + 1;
  const rows: Call[] = [];
  let before = query.cursor?.split("_")[0];
  for (const riskRank of query.sort === "risk" ? await ranksLeft(runtime, scope, query) : [undefined]) {
    const narrowing = Prisma.sql`${scope.narrowing} AND ${equals("risk_rank", riskRank)}`;
    const all = terms
      ? matchWindows(prisma, { ...scope, narrowing }, terms, { before, size })
      : windows(prisma, scope, before, size);
    for await (const { where, end } of all) {
      if (where) {
        const inWindow = [...conditions, scope.lane.where, where, { riskRank }];
        rows.push(...(await find(runtime, inWindow, { ...query, sort: "newest" }, size - rows.length)));
      }
      if (rows.length === size) return { rows };
      if (end && performance.now() > deadline) {
        return {
          rows,
          stopped: { id: end, cursor: riskRank === undefined ? end : `${end}_${riskRank + 1}` },
        };
      }
    }
    before = undefined;
  }
  return { rows };
}

/** All the conditions at once, for a short lane. */
async function whole(
  { db }: Runtime,
  { scope, conditions, terms }: Search,
): Promise<Prisma.CallWhereInput[]> {
  return terms ? [...conditions, { id: { in: await allMatches(db.prisma, scope, terms) } }] : conditions;
}

async function search(runtime: Runtime, query: CallsQuery, sought: Search): Promise<Found> {
  const { isShort } = sought.scope.lane;
  const isBounded = sought.terms ? isShort && query.sort === "expires" : isShort || isByApproval(query);
  if (isBounded) {
    const conditions = [...(await whole(runtime, sought)), await after(runtime, sought.scope, query)];
    return { rows: await find(runtime, conditions, query, query.limit + 1) };
  }
  if (query.sort === "expires") {
    throw fieldError(
      "/sort",
      "Only open calls have time left. Add `status=pending`, `status=approved` or `session_id`",
    );
  }
  return walk(runtime, query, sought);
}

function equals(column: string, value: string | number | undefined): Prisma.Sql {
  return value === undefined ? Prisma.sql`true` : Prisma.sql`${Prisma.raw(column)} = ${value}`;
}

async function prepare(runtime: Runtime, actor: AppActor | PersonActor, query: CallsQuery): Promise<Search> {
  const now = new Date();
  const ids = await idRangeOf(runtime.db.prisma, query);
  const riskRank = query.risk && Risk.options.indexOf(query.risk);
  const own =
    actor.type === "app_key" ? { agent: actor.agent, principalId: actor.principal ?? undefined } : {};
  const conditions: Prisma.CallWhereInput[] = [
    {
      agent: query.agent,
      tool: named(query.tool),
      pattern: query.pattern,
      sessionId: query.session_id,
      riskRank,
    },
    own,
    readableWhere(actor),
    ...(await figureFilters(runtime, query, ids)),
  ];
  if (query.status) conditions.push({ OR: query.status.flatMap((status) => withStatus(status, now)) });
  if (query.needs) {
    if (actor.type !== "person") throw fieldError("/needs", "Only a person can be needed, and this is a key");
    conditions.push({ id: { in: await needsMe(runtime, actor, now) } });
  }
  if (query.q) await completeIndex(runtime);
  const narrowing = [
    equals("agent", own.agent ?? query.agent),
    equals("principal_id", own.principalId),
    equals("pattern", query.pattern),
    equals("risk_rank", riskRank),
    // An open call can be past its time before its status says so.
    query.status && Prisma.sql`(status = ANY(${query.status}::text[]) OR status IN ('pending', 'approved'))`,
  ].filter(Boolean);
  const lane = laneOf(query.needs ? { ...query, status: ["pending"] } : query, now);
  return {
    scope: { lane, ids, person: confined(actor), narrowing: Prisma.join(narrowing, " AND ") },
    conditions,
    terms: query.q ? termsOf(query.q) : undefined,
  };
}

/** How many waiting calls match the filters, and how many of those need this person. */
export async function countCalls(
  runtime: Runtime,
  actor: PersonActor,
  query: CallsQuery,
): Promise<CallCounts> {
  const sought = await prepare(runtime, actor, { ...query, status: ["pending"], needs: undefined });
  const where = { AND: await whole(runtime, sought) };
  const waiting = await runtime.db.prisma.call.findMany({ where, select: { id: true } });
  const needed = new Set(await needsMe(runtime, actor));
  return { needs_me: waiting.filter(({ id }) => needed.has(id)).length, waiting: waiting.length };
}

/** Without `q`, a rare filter may give a short or empty page with a cursor. */
export async function listCalls(
  runtime: Runtime,
  actor: AppActor | PersonActor,
  query: CallsQuery,
): Promise<CallsPage> {
  const { rows, stopped } = await search(runtime, query, await prepare(runtime, actor, query));
  // The confirmations must be signed with a key no older than the rows.
  if (actor.type === "app_key") await runtime.control.fresh();
  const calls = rows.map((call) => {
    const { intent, destinations } = recordOf(call);
    return {
      ...presentCall(runtime, actor, call),
      intent,
      trigger: call.trigger as Trigger,
      destinations,
      headline: headlineOf(runtime, call),
      risk: Risk.options[call.riskRank],
    };
  });
  if (!stopped) return toPage(calls, query.limit);
  return { data: calls, next_cursor: stopped.cursor, searched_to: timeOfId(stopped.id).toISOString() };
}
