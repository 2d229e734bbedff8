import { EXCERPT_SEARCHED } from "@/lib/core/dlp/mask-source";
import { notFound } from "@/lib/core/errors";
import type { Page } from "@/lib/core/schema/common";
import type { Part } from "@/lib/core/schema/part";
import type { PartSummary, TimelineEntry, TimelineQuery } from "@/lib/core/schema/timeline";
import { Risk } from "@/lib/core/schema/trace";
import type { PersonActor } from "@/lib/server/actors/actor";
import type { Tx } from "@/lib/server/db/database";
import { type Family, type HeldPart, sessionFor } from "@/lib/server/sessions/family";
import { families } from "@/lib/server/sessions/family-cache";
import { turnStatedBy } from "@/lib/server/sessions/intent";
import { toPage } from "@/lib/server/store/page";
import type { Runtime } from "@/lib/server/store/runtime";
import { maskSources } from "@/lib/server/tasks/mask-sources";
import { shownCalls } from "./masking";
import { confined, newestReadableIn, readableWhere } from "./need-to-know";
import { describeCall, headlineOf } from "./present";
import { recordOf } from "./record";
import { sourceCalls, withoutSiblings } from "./source-calls";
import { PERSON_FIELDS, votesByCall } from "./votes";

/** Up to `take` entries of one session, after the part `ref` or after that part's call `callId`. */
interface Stretch {
  actor: PersonActor;
  family: Family;
  sessionId: string;
  ref: number;
  callId: string | undefined;
  take: number;
}

type Placed = { ref: number; entry: TimelineEntry };

async function summarize(runtime: Runtime, parts: Part[]): Promise<PartSummary[]> {
  const starts = parts.map(({ content, call_args: _, derived_from: __, replying_to: ___, ...labels }) => ({
    ...labels,
    content: content.slice(0, EXCERPT_SEARCHED),
    characters: content.length,
  }));
  const shown = await maskSources(runtime, starts, "excerpt");
  return shown.map(({ content, ...labels }) => ({ ...labels, excerpt: content }));
}

async function partEntries(
  runtime: Runtime,
  { actor, family, sessionId, ref, take }: Stretch,
): Promise<Placed[]> {
  const isShown = (held: HeldPart): boolean =>
    held.sessionId === sessionId ||
    (!confined(actor) &&
      family.sessions.get(held.sessionId)?.parentId === sessionId &&
      turnStatedBy(held.prepared.part) !== undefined);
  const shown = family.parts.slice(ref).filter(isShown).slice(0, take);
  const rows = await runtime.db.prisma.part.findMany({
    where: { rootId: family.root.id, ref: { in: shown.map((held) => held.prepared.part.ref) } },
    select: { ref: true, createdAt: true },
  });
  const times = new Map(rows.map((row) => [row.ref, row.createdAt]));
  const parts = await withoutSiblings(
    runtime.db.prisma,
    actor,
    shown.map((held) => held.prepared.part),
  );
  const summaries = await summarize(runtime, parts);
  const calls = await sourceCalls(runtime, family.root.id, parts, "excerpt");
  const tools = new Map(calls.map(({ id, tool }) => [id, tool]));
  return shown.map((held, index): Placed => {
    const { part } = held.prepared;
    const owner = family.sessions.get(held.sessionId) ?? family.root;
    const at = (times.get(part.ref) ?? owner.createdAt).toISOString();
    const common = { id: String(part.ref), at, part: summaries[index] as PartSummary };
    const turn = turnStatedBy(part);
    const entry: TimelineEntry =
      turn === undefined
        ? { kind: "source", ...common, tool: tools.get(common.part.call_id?.toLowerCase() ?? "") }
        : owner.id === sessionId
          ? { kind: "turn", turn, ...common }
          : { kind: "handoff", session_id: owner.id, agent: owner.agent, ...common };
    return { ref: part.ref, entry };
  });
}

async function callEntries(runtime: Runtime, stretch: Stretch): Promise<Placed[]> {
  const { prisma } = runtime.db;
  const { actor, family, sessionId, ref, callId, take } = stretch;
  const rows = await prisma.call.findMany({
    where: {
      sessionId,
      ...readableWhere(actor),
      // A call that saw parts newer than this copy of the family would take the cursor past them.
      partsHeld: { gte: ref, lte: family.parts.length },
      ...(callId && { NOT: { partsHeld: ref, id: { lte: callId } } }),
    },
    omit: { analysisJson: true },
    orderBy: [{ partsHeld: "asc" }, { id: "asc" }],
    take,
  });
  const votes = await votesByCall(prisma, rows);
  const grants = await prisma.grant.findMany({
    where: { id: { in: rows.flatMap((row) => row.grantId ?? []) } },
    select: { id: true, user: { select: PERSON_FIELDS } },
  });
  const givers = new Map(grants.map((grant) => [grant.id, grant.user]));
  return (await shownCalls(runtime, rows)).map((call): Placed => {
    return {
      ref: call.partsHeld,
      entry: {
        kind: "call",
        id: `${call.partsHeld}_${call.id}`,
        at: call.createdAt.toISOString(),
        call: { ...describeCall(runtime, call), risk: Risk.options[call.riskRank] },
        destinations: recordOf(call).destinations,
        headline: headlineOf(runtime, call),
        votes: votes.get(call.id) ?? [],
        edits: recordOf(call).edits ?? [],
        remembered_by: givers.get(call.grantId ?? "") ?? null,
      },
    };
  });
}

/** A reviewer or a requester reads the session only as far as their newest call had read it. */
async function familyAsKnown(tx: Tx, actor: PersonActor, family: Family, sessionId: string): Promise<Family> {
  if (!confined(actor)) return family;
  const newest = (await newestReadableIn(tx, actor, [sessionId])).get(sessionId);
  if (!newest) throw notFound("session");
  return { ...family, parts: family.parts.slice(0, newest.partsHeld) };
}

/** Ordered by cause, not by the replicas' clocks: each call stands right after the last part that it could have seen. */
export async function sessionTimeline(
  runtime: Runtime,
  actor: PersonActor,
  sessionId: string,
  { cursor = "0", limit }: TimelineQuery,
): Promise<Page<TimelineEntry>> {
  const { db } = runtime;
  const family = await families(runtime).load(
    db.prisma,
    await families(runtime).rootOf(db.prisma, sessionId),
  );
  sessionFor(actor, family, sessionId);
  const [ref, callId] = cursor.split("_");
  const stretch = {
    actor,
    family: await familyAsKnown(db.prisma, actor, family, sessionId),
    sessionId,
    ref: Number(ref),
    callId,
    take: limit + 1,
  };
  const placed = await Promise.all([partEntries(runtime, stretch), callEntries(runtime, stretch)]);
  // The sort is stable, which keeps a part ahead of its calls.
  const inOrder = placed.flat().sort((first, second) => first.ref - second.ref);
  return toPage(
    inOrder.map(({ entry }) => entry),
    limit,
  );
}
