import { Background, type Warn } from "./background.js";
import { CountersignError, RequestRefused } from "./errors.js";
import { BATCH_BYTES, canDescribe, described, digest, relabelled, sliced } from "./parts.js";
import type { Transport } from "./transport.js";
import type { PartInput } from "./wire.js";

interface Queued {
  part: PartInput;
  bytes: number;
}

/** A refusal that a part may have caused. */
function blamesContent(error: unknown): error is RequestRefused {
  return error instanceof RequestRefused && ["conflict", "too_large", "invalid_request"].includes(error.code);
}

/**
 * One session's parts on their way to the server, in order. A part leaves the queue only once it is stored, and
 * no call is submitted ahead of a part that was added before it.
 */
export class PartQueue {
  parent?: PartQueue;
  /** Set if a full session will be continued, so that its parts wait for that instead of being described. */
  rollsOver = false;
  readonly #queue: Queued[] = [];
  readonly #seen = new Set<string>();
  readonly #background: Background;
  #storedCount = 0;
  #sending?: Promise<unknown>;

  constructor(
    private readonly transport: Transport,
    private readonly sessionId: string,
    private readonly warn: Warn,
  ) {
    const warnUnlessEnded: Warn = (error) => {
      if ((error as CountersignError).code !== "session_ended" && !this.#awaitsRollOver(error)) warn(error);
    };
    this.#background = new Background(() => this.flush(), warnUnlessEnded);
  }

  #awaitsRollOver(error: unknown): boolean {
    return this.rollsOver && error instanceof RequestRefused && error.problem.reason === "full";
  }

  unsent(): PartInput[] {
    return this.#queue.map(({ part }) => part);
  }

  markStored(parts: readonly PartInput[]): void {
    for (const part of parts) this.#seen.add(digest(JSON.stringify(part)));
  }

  add(parts: readonly PartInput[]): void {
    if (parts.some((part) => typeof part?.id !== "string" || typeof part.content !== "string")) {
      throw new CountersignError("bad_part", "Each part needs an `id` and a `content` that are strings.");
    }
    for (const part of parts) {
      const json = JSON.stringify(part);
      const mark = digest(json);
      if (this.#seen.has(mark)) continue;
      this.#seen.add(mark);
      const bytes = Buffer.byteLength(json);
      if (bytes <= BATCH_BYTES || !part.content) this.#queue.push({ part: { ...part }, bytes });
      else this.#queue.push(...sliced(part).map((slice) => ({ part: slice, bytes: BATCH_BYTES })));
      this.#background.soon();
    }
  }

  async flush(): Promise<void> {
    await Promise.all([this.parent?.flush(), this.#storeUpTo(this.#storedCount + this.#queue.length)]);
  }

  flushOrWarn(): Promise<void> {
    return this.flush().catch((error) => (this.#awaitsRollOver(error) ? undefined : this.warn(error)));
  }

  /** Makes a request that takes the queued parts along, or follows them if they cannot go with it. */
  async carry<Answer>(send: (parts: PartInput[]) => Promise<Answer>): Promise<Answer> {
    const known = this.#storedCount + this.#queue.length;
    await this.parent?.flush();
    while (this.#sending && this.#storedCount < known) await this.#sending.catch(() => {});
    const batch = this.#storedCount < known ? this.#nextBatch() : [];
    if (batch.length > 0 && this.#storedCount + batch.length >= known) {
      try {
        return await this.#alone(send(batch).then((answer) => this.#stored(batch.length, answer)));
      } catch (error) {
        if (!blamesContent(error)) throw error;
      }
    }
    await this.#storeUpTo(known);
    return send([]);
  }

  #alone<Answer>(request: Promise<Answer>): Promise<Answer> {
    const sending = request.finally(() => {
      this.#sending = undefined;
    });
    this.#sending = sending;
    return sending;
  }

  #stored<Answer>(count: number, answer: Answer): Answer {
    this.#queue.splice(0, count);
    this.#storedCount += count;
    if (this.#queue.length === 0) this.#background.cancel();
    return answer;
  }

  #nextBatch(): PartInput[] {
    let total = 0;
    const end = this.#queue.findIndex(({ bytes }, index) => {
      total += bytes + 1;
      return index > 0 && total > BATCH_BYTES;
    });
    return this.#queue.slice(0, end < 0 ? undefined : end).map(({ part }) => part);
  }

  async #storeUpTo(count: number): Promise<void> {
    while (this.#storedCount < count) {
      if (this.#sending) await this.#sending.catch(() => {});
      else await this.#alone(this.#store(this.#nextBatch()));
    }
  }

  /** Halves a refused batch until the part at fault stands alone. */
  async #store(parts: PartInput[]): Promise<void> {
    try {
      await this.#post(parts);
    } catch (error) {
      if (!blamesContent(error) || (parts.length === 1 && this.#awaitsRollOver(error))) throw error;
      if (parts.length > 1) {
        await this.#store(parts.slice(0, parts.length >> 1));
        return this.#store(parts.slice(parts.length >> 1));
      }
      await this.#storeStandIn(parts[0] as PartInput, error);
    }
    this.#stored(parts.length, undefined);
  }

  /** If this fails too, the part stays first in the queue and no later call is submitted. */
  async #storeStandIn(part: PartInput, refusal: RequestRefused): Promise<void> {
    const isTooLarge = refusal.code === "too_large";
    if (isTooLarge && !canDescribe(part)) throw refusal;
    await this.#post([relabelled(isTooLarge ? described(part) : part)]);
    const form = isTooLarge ? "a description" : "untrusted text under another id";
    const message = `The part ${JSON.stringify(part.id)} is recorded as ${form}. ${refusal.message}`;
    this.warn(new CountersignError("part_replaced", message, { cause: refusal }));
  }

  #post(parts: PartInput[]): Promise<unknown> {
    return this.transport.request("POST", `/sessions/${this.sessionId}/provenance`, { body: { parts } });
  }
}
