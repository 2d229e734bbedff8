import type { Reader } from "@/lib/core/gate/readers";
import { LIMITS } from "@/lib/core/limits";
import type { Tx } from "@/lib/server/db/database";
import type { Call as CallRow, Part as PartRow } from "@/lib/server/db/generated/client";
import { Batcher } from "@/lib/server/store/batcher";
import type { EventRow } from "@/lib/server/store/event";
import { CHANNEL } from "@/lib/server/store/notices";
import { rowJson, rowsJson } from "@/lib/server/store/rows-json";
import { perReplica } from "@/lib/server/store/runtime";

/** A judged call with all that it stores, and the state against which it was judged. */
export interface Submission {
  epoch: number;
  revision: number;
  /** Set if the call was judged as the first with these guarded values in its turn. */
  repeatKey?: string;
  /** Set if the call ends its family's cleanness. */
  exposes: boolean;
  call: CallRow;
  /** Set if the call is held. */
  readers?: Reader[];
  parts: PartRow[];
  events: EventRow[];
}

interface Queued {
  submission: Submission;
  /** When the credential that submitted it expires, or the observing that allowed it ends. */
  validUntil: number;
}

const STORE = `SELECT store_submissions(
  $1::text::jsonb, $2::text::jsonb, $3::text, $4::text::jsonb, $5::text, $6::text::jsonb, $7::text) AS ids`;

function parameters(batch: Submission[]): string[] {
  const heldAhead = new Map<string, number>();
  const guards = batch.map(({ epoch, revision, repeatKey, exposes, call, readers, parts }) => {
    let pendingRoom: number | null = null;
    if (call.status === "pending") {
      const ahead = heldAhead.get(call.sessionId) ?? 0;
      heldAhead.set(call.sessionId, ahead + 1);
      pendingRoom = LIMITS.pendingCalls - ahead;
    }
    const { id, rootId, sessionId, turn } = call;
    return {
      id,
      rootId,
      sessionId,
      epoch,
      revision,
      revises: parts.length > 0 || exposes,
      exposes,
      pendingRoom,
      turn,
      repeatKey,
      readers,
      grantId: call.grantId,
    };
  });
  const tagged = (rowsOf: (submission: Submission) => object[]): string =>
    `[${batch.flatMap((one) => rowsOf(one).map((row) => rowJson(row, { callId: one.call.id, without: "partJson" }))).join()}]`;
  return [
    rowsJson(guards),
    `[${batch.map((one) => rowJson(one.call, { without: "argsJson" })).join()}]`,
    // JSON text has no raw line break.
    batch.map((one) => one.call.argsJson).join("\n"),
    tagged((one) => one.parts),
    batch.flatMap((one) => one.parts.map((part) => part.partJson)).join("\n"),
    tagged((one) => one.events),
    CHANNEL,
  ];
}

/** Stores them inside a step, and returns the ids of those whose guard held. */
export async function storeSubmissions(tx: Tx, batch: Submission[]): Promise<Set<string>> {
  const [row] = await tx.$queryRawUnsafe<{ ids: string[] }[]>(STORE, ...parameters(batch));
  return new Set(row?.ids);
}

/** Whether a later call of its family must be judged with this one stored. */
export function addsToFamily({ parts, repeatKey, exposes }: Submission): boolean {
  return parts.length > 0 || exposes || repeatKey !== undefined;
}

function stillGood(queued: Queued[]): Submission[] {
  const revised = new Set<string>();
  const now = Date.now();
  return queued.flatMap(({ submission, validUntil }) => {
    const { call } = submission;
    // It was judged without what an earlier call of this batch adds to its family, or its time is up.
    if (revised.has(call.rootId) || validUntil <= now) return [];
    if (addsToFamily(submission)) revised.add(call.rootId);
    return submission;
  });
}

/**
 * Commits the submissions that arrive together in one statement, and so one flush to disk. The database
 * stores only those whose epoch and revision are still current, and that are no repeat.
 */
export const submissions = perReplica("submissions", ({ db: { pool } }) => {
  return new Batcher<Queued, boolean>(
    async (queued) => {
      const { rows } = await pool.query<{ ids: string[] }>(STORE, parameters(stillGood(queued)));
      const stored = new Set(rows[0]?.ids);
      return queued.map(({ submission }) => stored.has(submission.call.id));
    },
    {
      charactersOf: ({ submission: { call, parts } }) =>
        parts.reduce((sum, part) => sum + part.partJson.length, call.argsJson.length),
    },
  );
});
