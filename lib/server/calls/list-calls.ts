import { isOpen } from "@/lib/core/calls/life-cycle";
import { fieldError } from "@/lib/core/errors";
import { isPattern, matchesTool } from "@/lib/core/policy/tool-patterns";
import type { CallStatus, CallsPage, CallsQuery } from "@/lib/core/schema/call";
import type { Trigger } from "@/lib/core/schema/session";
import { Risk } from "@/lib/core/schema/trace";
import type { AppActor, PersonActor } from "@/lib/server/actors/actor";
import type { Call, Prisma } from "@/lib/server/db/generated/client";
import { escapeLike, likeTool } from "@/lib/server/db/like";
import { timeOfId } from "@/lib/server/store/call-ids";
import { toPage } from "@/lib/server/store/page";
import type { Runtime } from "@/lib/server/store/runtime";
import { maskIntents } from "@/lib/server/tasks/mask-sources";
import { type IdRange, idRangeOf, type Lane, laneOf, windowEnd } from "./call-windows";
import { figureFilters, isByApproval } from "./figure-filters";
import { shownCalls } from "./masking";
import { headlineOf, presentCall } from "./present";
import { recordOf } from "./record";

/** Windows grow, so that a common filter costs one small window. A request starts none after its time is up. */
const FIRST_WINDOW = 1000;
const LARGEST_WINDOW = 16_000;
const REQUEST_MS = 100;
/** How many rows are read at a time after some were left out. */
const READ_ON = 50;

interface Search {
  lane: Lane;
  ids: IdRange;
  conditions: Prisma.CallWhereInput[];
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

function containing(text: string): Prisma.StringFilter {
  // Prisma hands the text to LIKE as it is.
  return { contains: escapeLike(text), mode: "insensitive" };
}

/** Prisma has no plain LIKE, but what both starts and ends with a pattern matches it whole. */
function named(tool: string | undefined): Prisma.StringFilter | string | undefined {
  return tool && isPattern(tool) ? { startsWith: likeTool(tool), endsWith: likeTool(tool) } : tool;
}

function asInJson(text: string): string {
  return JSON.stringify(text).slice(1, -1);
}

function matching(text: string): Prisma.CallWhereInput[] {
  const plain = containing(text);
  const inJson = containing(asInJson(text));
  return [
    { tool: plain },
    { agent: plain },
    { principalId: plain },
    { argsJson: inJson },
    { recordJson: inJson },
  ];
}

// Ids are version 7 UUIDs, which sort by time.
const ORDERS: Record<CallsQuery["sort"], Prisma.CallOrderByWithRelationInput[]> = {
  newest: [{ id: "desc" }],
  risk: [{ riskRank: "desc" }, { id: "desc" }],
  expires: [{ expiresAt: "asc" }, { id: "desc" }],
};

async function cursorCall({ db }: Runtime, id: string): Promise<Pick<Call, "riskRank" | "expiresAt">> {
  const call = await db.prisma.call.findUnique({
    where: { id },
    select: { riskRank: true, expiresAt: true },
  });
  if (!call) throw fieldError("/cursor", "Must be the `next_cursor` of an earlier page");
  return call;
}

/** The calls that follow the cursor's in this order, whether or not that one still matches the filters. */
async function after(runtime: Runtime, { cursor, sort }: CallsQuery): Promise<Prisma.CallWhereInput> {
  const [id] = cursor?.split("_") ?? [];
  if (!id) return {};
  return sort === "newest" ? { id: { lt: id } } : following({ id, ...(await cursorCall(runtime, id)) }, sort);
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

/** The database matched what is stored. Showing a call for what is masked in it would confirm a guess. */
function stillMatches(shown: Call, stored: Omit<Call, "analysisJson">, { q, tool }: CallsQuery): boolean {
  if (tool && !matchesTool(tool, shown.tool)) return false;
  if (!q || shown.recordJson === stored.recordJson) return true;
  const has = (sought: string) => (text: string) => text.toLowerCase().includes(sought.toLowerCase());
  return (
    [shown.tool, shown.agent, shown.principalId].some(has(q)) ||
    [shown.argsJson, shown.recordJson].some(has(asInJson(q)))
  );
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
    found.push(...shown.filter((call, index) => stillMatches(call, rows[index] as Call, query)));
    const last = rows[take - 1];
    if (!last || found.length >= most) return found.slice(0, most);
    [take, rest] = [Math.max(most, READ_ON), following(last, query.sort)];
  }
}

/** The ranks that are still to be listed, highest first. A cursor that ends a window says which one it was in. */
async function ranksLeft(runtime: Runtime, { cursor, risk }: CallsQuery): Promise<number[]> {
  const ranks = risk ? [Risk.options.indexOf(risk)] : [2, 1, 0, -1];
  const [id, place] = cursor?.split("_") ?? [];
  if (!id) return ranks;
  const reached = place ? Number(place) - 1 : (await cursorCall(runtime, id)).riskRank;
  return ranks.filter((rank) => rank <= reached);
}

/** Goes back through the lane in windows, so that no statement grows with the history. By risk, once for each rank. */
async function walk(runtime: Runtime, query: CallsQuery, { lane, ids, conditions }: Search): Promise<Found> {
  const deadline = performance.now() + REQUEST_MS;
  const rows: Call[] = [];
  let before = query.cursor?.split("_")[0];
  for (const riskRank of query.sort === "risk" ? await ranksLeft(runtime, query) : [undefined]) {
    let size = Math.max(FIRST_WINDOW, query.limit + 1);
    do {
      const end = (await windowEnd(runtime.db.prisma, query, { lane, ids, before, size })) ?? undefined;
      const inWindow = [...conditions, lane.where, { riskRank, id: { lt: before, gte: end } }];
      rows.push(
        ...(await find(runtime, inWindow, { ...query, sort: "newest" }, query.limit + 1 - rows.length)),
      );
      if (rows.length > query.limit) return { rows };
      if (end && performance.now() > deadline) {
        return {
          rows,
          stopped: { id: end, cursor: riskRank === undefined ? end : `${end}_${riskRank + 1}` },
        };
      }
      before = end;
      size = Math.min(size * 4, LARGEST_WINDOW);
    } while (before);
  }
  return { rows };
}

async function search(runtime: Runtime, query: CallsQuery, sought: Search): Promise<Found> {
  const { lane, conditions } = sought;
  const isBounded = isByApproval(query) || (lane.isShort && (query.sort !== "newest" || !query.q));
  if (isBounded) {
    return {
      rows: await find(runtime, [...conditions, await after(runtime, query)], query, query.limit + 1),
    };
  }
  if (query.sort === "expires") {
    throw fieldError(
      "/sort",
      "Only open calls have time left. Add `status=pending`, `status=approved` or `session_id`",
    );
  }
  return walk(runtime, query, sought);
}

/** A rare filter may give a short or empty page with a cursor. */
export async function listCalls(
  runtime: Runtime,
  actor: AppActor | PersonActor,
  query: CallsQuery,
): Promise<CallsPage> {
  const now = new Date();
  const ids = await idRangeOf(runtime.db.prisma, query);
  const conditions: Prisma.CallWhereInput[] = [
    { agent: query.agent, tool: named(query.tool), pattern: query.pattern, sessionId: query.session_id },
    ...(await figureFilters(runtime, query, ids)),
  ];
  if (query.risk) conditions.push({ riskRank: Risk.options.indexOf(query.risk) });
  if (actor.type === "app_key")
    conditions.push({ agent: actor.agent, principalId: actor.principal ?? undefined });
  if (query.status) conditions.push({ OR: query.status.flatMap((status) => withStatus(status, now)) });
  if (query.q) conditions.push({ OR: matching(query.q) });
  const { rows, stopped } = await search(runtime, query, { lane: laneOf(query, now), ids, conditions });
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
