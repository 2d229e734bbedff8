import type { EventRow } from "@/lib/audit/event";
import type { Database, Tx } from "@/lib/db/database";
import type { Call as CallRow, Part as PartRow } from "@/lib/db/generated/client";
import { LIMITS } from "@/lib/limits";
import { CHANNEL } from "@/lib/store/notices";
import { rowJson, rowsJson } from "@/lib/store/rows-json";

/** A judged call with all that it stores, and the state against which it was judged. */
export interface Submission {
  epoch: number;
  revision: number;
  call: CallRow;
  parts: PartRow[];
  events: EventRow[];
}

interface Queued {
  submission: Submission;
  /** When the credential that submitted it expires. */
  validUntil: number;
  resolve(stored: boolean): void;
  reject(error: unknown): void;
}

const MOST_CALLS = 256;
const MOST_CHARACTERS = 4 * 1024 * 1024;
const STORE =
  "SELECT store_submissions($1::text::jsonb, $2::text::jsonb, $3::text::jsonb, $4::text::jsonb, $5::text) AS ids";

function parameters(batch: Submission[]): string[] {
  const heldAhead = new Map<string, number>();
  const guards = batch.map(({ epoch, revision, call, parts }) => {
    let pendingRoom: number | null = null;
    if (call.status === "pending") {
      const ahead = heldAhead.get(call.sessionId) ?? 0;
      heldAhead.set(call.sessionId, ahead + 1);
      pendingRoom = LIMITS.pendingCalls - ahead;
    }
    const { id, rootId, sessionId } = call;
    return { id, rootId, sessionId, epoch, revision, revises: parts.length > 0, pendingRoom };
  });
  const tagged = (rowsOf: (submission: Submission) => object[]): string =>
    `[${batch.flatMap((one) => rowsOf(one).map((row) => rowJson(row, one.call.id))).join()}]`;
  return [
    rowsJson(guards),
    rowsJson(batch.map((one) => one.call)),
    tagged((one) => one.parts),
    tagged((one) => one.events),
    CHANNEL,
  ];
}

/** Stores one submission inside a step. */
export async function storeSubmission(tx: Tx, submission: Submission): Promise<boolean> {
  const [row] = await tx.$queryRawUnsafe<{ ids: string[] }[]>(STORE, ...parameters([submission]));
  return row?.ids.length === 1;
}

/**
 * Commits the submissions that arrive together in one statement, and so one flush to disk. The database
 * stores only those whose epoch and revision are still current.
 */
export class GroupCommit {
  private readonly queue: Queued[] = [];
  private flushing = false;

  constructor(private readonly db: Database) {}

  /** False means that nothing was stored: judge the call again, under a lock. */
  store(submission: Submission, validUntil: number): Promise<boolean> {
    return new Promise((resolve, reject) => {
      this.queue.push({ submission, validUntil, resolve, reject });
      if (this.flushing) return;
      this.flushing = true;
      setImmediate(() => this.flush());
    });
  }

  private takeBatch(): Queued[] {
    const batch: Queued[] = [];
    const revised = new Set<string>();
    let characters = 0;
    let taken = 0;
    for (const queued of this.queue) {
      if (batch.length === MOST_CALLS || characters > MOST_CHARACTERS) break;
      taken++;
      const { call, parts } = queued.submission;
      // It was judged without the parts that an earlier call of this batch brings, or its key has expired.
      if (revised.has(call.rootId) || queued.validUntil <= Date.now()) {
        queued.resolve(false);
        continue;
      }
      if (parts.length > 0) revised.add(call.rootId);
      characters += parts.reduce((sum, part) => sum + part.partJson.length, call.argsJson.length);
      batch.push(queued);
    }
    this.queue.splice(0, taken);
    return batch;
  }

  private async flush(): Promise<void> {
    const batch = this.takeBatch();
    try {
      // As bytes, since the embedded database's driver would encode strings a character at a time.
      const values = parameters(batch.map((queued) => queued.submission)).map((text) => Buffer.from(text));
      const { rows } = await this.db.pool.query<{ ids: string[] }>(STORE, values);
      const stored = new Set(rows[0]?.ids);
      for (const { submission, resolve } of batch) resolve(stored.has(submission.call.id));
    } catch (error) {
      // Those behind would each wait out the same time-out in turn.
      for (const { reject } of [...batch, ...this.queue.splice(0)]) reject(error);
    }
    if (this.queue.length > 0) setImmediate(() => this.flush());
    else this.flushing = false;
  }
}
