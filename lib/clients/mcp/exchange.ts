import { randomUUID } from "node:crypto";
import type {
  InputRequiredResult,
  LoggingLevel,
  LoggingMessageNotification,
  Progress,
} from "@modelcontextprotocol/server";
import { z } from "zod";
import { isJsonObject, type JsonObject } from "@/lib/core/schema/common";

/** How long a call that has started waits for its client to answer or to come back. */
export const LONGEST_ANSWER_MS = 15 * 60_000;

/** For a result that is passed on, and is for its receiver to check. */
export const Unchecked = z.custom<JsonObject>(isJsonObject);

/** What a server asks of the client: user input, roots or a sample of its model. */
export interface Question {
  method: string;
  params?: Record<string, unknown>;
}
export type Reply = Record<string, unknown>;
export type Log = LoggingMessageNotification["params"];
export type Ask = (question: Question, signal: AbortSignal) => Promise<Reply>;

/** The client's request that waits for a call's outcome. */
export interface Waiter {
  /** When the client must be told that the call is still pending, as from `Date.now()`. */
  deadline: number;
  /** True once the client has cancelled or timed out. */
  isGone(): boolean;
  /** The user's request, as the client states it. */
  intent?: string;
  /** Only a 2025 client can be asked. A later one gets `input_required`, and repeats its request. */
  ask?: Ask;
  /** What such a repeat carries. */
  resumed?: { state: unknown; replies: Record<string, unknown> };
  /** A task has a call of its own, which `signal` withdraws. */
  task?: { id: string; signal: AbortSignal; say(status: string): void };
  onProgress?(progress: Progress): void;
  onLog?(log: Log): void;
  logLevel?: LoggingLevel;
}

/** Ends a request, but not its call, which goes on when the client repeats the request. */
export class InputNeeded extends Error {
  constructor(readonly result: InputRequiredResult) {
    super("The server needs input.");
  }
}

/** Its message is for the model, and says whether the tool ran. */
export class Unanswered extends Error {}

interface OpenQuestion extends PromiseWithResolvers<Reply> {
  question: Question;
  signal: AbortSignal;
  askedOf?: Waiter;
}

/**
 * What passes between one call and the requests that wait for it. The call runs once, while requests come and go.
 * It belongs to one user, tool and set of arguments, so a reply cannot reach any other.
 */
export class Exchange {
  /** The `requestState` that the client gets. The server's own never leaves the gateway. */
  readonly id = randomUUID();
  /** Each with the way to interrupt it. */
  readonly #waiters = new Map<Waiter, (reason: Error) => void>();
  readonly #questions = new Map<string, OpenQuestion>();
  #pause?: { error: Error; isTold: boolean; resume(): void };
  #asked = 0;
  /** Set once the call is approved and its run has begun. */
  hasStarted = false;
  /** How many requests were told to repeat themselves, and have yet to. */
  repeatsDue = 0;

  /** `first` is the request that made the call. */
  constructor(readonly first: Waiter) {}

  get waiters(): Waiter[] {
    return [...this.#waiters.keys()].filter((waiter) => !waiter.isGone());
  }

  get isAsking(): boolean {
    return this.#questions.size > 0;
  }

  /** Waits for `step`, unless the call needs something that ends this request first. */
  attend<Outcome>(waiter: Waiter, step: Promise<Outcome>): Promise<Outcome> {
    for (const [id, reply] of Object.entries(waiter.resumed?.replies ?? {})) {
      this.#questions.get(id)?.resolve(reply as Reply);
      this.#questions.delete(id);
    }
    if (waiter.resumed) this.repeatsDue--;
    if (this.#pause?.isTold) this.#pause.resume();
    const interrupted = Promise.withResolvers<never>();
    this.#waiters.set(waiter, interrupted.reject);
    this.#tell();
    return Promise.race([step, interrupted.promise]).finally(() => this.#waiters.delete(waiter));
  }

  #tell(): void {
    for (const waiter of this.waiters) {
      if (this.#pause) {
        this.#pause.isTold = true;
        this.#waiters.get(waiter)?.(this.#pause.error);
      } else if (waiter.ask) {
        for (const open of this.#questions.values()) {
          if (open.askedOf && !open.askedOf.isGone()) continue;
          open.askedOf = waiter;
          waiter.ask(open.question, open.signal).then(open.resolve, (error) => {
            if (!waiter.isGone()) open.reject(error);
          });
        }
      } else if (this.isAsking) {
        const inputRequests = Object.fromEntries(
          [...this.#questions].map(([id, open]) => [id, open.question]),
        );
        const result = { resultType: "input_required", inputRequests, requestState: this.id };
        this.#waiters.get(waiter)?.(new InputNeeded(result as InputRequiredResult));
        this.#waiters.delete(waiter);
        this.repeatsDue++;
      }
    }
  }

  ask(question: Question, withdrawn?: AbortSignal): Promise<Reply> {
    const id = `question-${++this.#asked}`;
    const reasons = [AbortSignal.timeout(LONGEST_ANSWER_MS), withdrawn, this.first.task?.signal];
    const signal = AbortSignal.any(reasons.filter((reason) => reason !== undefined));
    const open = { ...Promise.withResolvers<Reply>(), question, signal };
    const giveUp = (): void => open.reject(new Error("The client did not answer the server's question."));
    signal.addEventListener("abort", giveUp);
    this.#questions.set(id, open);
    // Questions that are asked together go out together.
    queueMicrotask(() => this.#tell());
    return open.promise.finally(() => {
      signal.removeEventListener("abort", giveUp);
      this.#questions.delete(id);
    });
  }

  /** Answers the waiting requests with `error`, and resolves when the client sends its request again. */
  pause(error: Error): Promise<void> {
    const { promise, resolve, reject } = Promise.withResolvers<void>();
    const end = (settle: () => void): void => {
      clearTimeout(timer);
      this.#pause = undefined;
      settle();
    };
    const late = new Unanswered("Not run: the server asked for a sign-in, which took too long. Call again.");
    const timer = setTimeout(end, LONGEST_ANSWER_MS, () => reject(late)).unref();
    this.#pause = { error, isTold: false, resume: () => end(resolve) };
    this.#tell();
    return promise;
  }
}
