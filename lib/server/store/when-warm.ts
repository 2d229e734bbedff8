import { setTimeout as sleep } from "node:timers/promises";
import { overloaded } from "@/lib/core/errors";
import type { WarmUp } from "@/lib/core/provenance/warm-up";

type Family = { root: { id: string }; parts: readonly { bytes: number }[] };

const SLICE_MS = 5;
/** Of raw parts, in all families that are being prepared. One family is let in whatever its size. */
const MOST_BYTES = 48 * 1024 * 1024;
/** A call can need one warm-up for the scan and one for the trace, and new parts can arrive in between. */
const MOST_ATTEMPTS = 6;

/** Thrown in place of long work on a family's parts, which would hold the event loop and any lock. */
export class ColdFamily extends Error {
  override readonly name = "ColdFamily";

  constructor(
    readonly family: Family,
    readonly warmUp: WarmUp,
  ) {
    super("The session's parts have to be prepared first.");
  }
}

export function isCold(error: unknown): error is ColdFamily {
  return error instanceof Error && error.name === "ColdFamily";
}

const underWay = new Map<string, Promise<void>>();
let bytesUnderWay = 0;
let lastSlice: Promise<unknown> = Promise.resolve();

/** True when the work is done. */
async function runSlice(work: Iterator<void>): Promise<boolean> {
  const startedAt = performance.now();
  let isDone = false;
  while (!isDone && performance.now() - startedAt < SLICE_MS) isDone = work.next().done === true;
  // One turn of the event loop would move another request on by only one of its many round trips.
  await sleep((performance.now() - startedAt) / 3);
  return isDone;
}

/** Families take turns, so that a small one does not wait for a huge one. */
async function runInSlices(warmUp: WarmUp): Promise<void> {
  const work = warmUp[Symbol.iterator]();
  for (;;) {
    const slice = lastSlice.then(() => runSlice(work));
    lastSlice = slice.catch(() => {});
    if (await slice) return;
  }
}

function warm({ family, warmUp }: ColdFamily): Promise<void> {
  const { id } = family.root;
  const running = underWay.get(id);
  if (running) return running;
  const bytes = family.parts.reduce((sum, part) => sum + part.bytes, 0);
  if (bytesUnderWay > 0 && bytesUnderWay + bytes > MOST_BYTES) throw overloaded("large sessions to trace");
  bytesUnderWay += bytes;
  const done = runInSlices(warmUp).finally(() => {
    bytesUnderWay -= bytes;
    underWay.delete(id);
  });
  underWay.set(id, done);
  return done;
}

/** Runs `attempt` again after the parts that it found cold are prepared. Never call this inside a step. */
export async function whenWarm<Result>(attempt: () => Result | Promise<Result>): Promise<Result> {
  // Held here, a family that the cache evicts meanwhile is still there for the next attempt.
  const met: ColdFamily[] = [];
  while (met.length < MOST_ATTEMPTS) {
    try {
      return await attempt();
    } catch (error) {
      if (!isCold(error)) throw error;
      met.push(error);
      await warm(error);
    }
  }
  throw overloaded("changes to this session to keep up with");
}
