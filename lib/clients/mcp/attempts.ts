import { randomUUID } from "node:crypto";
import { LRUCache } from "lru-cache";
import { digestArgs } from "@/lib/core/json/digest";
import type { JsonObject } from "@/lib/core/schema/common";

const MOST_ATTEMPTS = 1000;
const RESULT_KEPT_MS = 60 * 60_000;

/** The request that waits for an answer. */
export interface Waiter {
  /** When the client must be told that the call is still pending, as from `Date.now()`. */
  deadline: number;
  /** True once the client has cancelled or timed out. */
  isGone(): boolean;
}

/** `final` is false while the same call may yet run. */
export interface Step {
  final: boolean;
  isPending?: boolean;
}

interface Attempt<Outcome> {
  key: string;
  step?: Promise<Outcome>;
  isFinal?: boolean;
}

/**
 * MCP has no id that survives a retry, so the tool and its arguments stand for one: requests with the same
 * share a call until one of them has been handed its final outcome.
 */
export class Attempts<Outcome extends Step> {
  readonly #open = new LRUCache<string, Attempt<Outcome>>({ max: MOST_ATTEMPTS });

  async join(
    request: { tool: string; args: JsonObject },
    waiter: Waiter,
    advance: (key: string, waitMs: number) => Promise<Outcome>,
  ): Promise<{ outcome: Outcome; isEarlier: boolean }> {
    const name = `${digestArgs(request.args)} ${request.tool}`;
    const attempt = this.#open.get(name) ?? { key: randomUUID() };
    const isEarlier = attempt.isFinal === true;
    this.#open.set(name, attempt, { noUpdateTTL: true });
    for (;;) {
      attempt.step ??= advance(attempt.key, Math.max(0, waiter.deadline - Date.now())).then((outcome) => {
        attempt.isFinal = outcome.final;
        if (outcome.final) this.#open.set(name, attempt, { ttl: RESULT_KEPT_MS });
        else attempt.step = undefined;
        return outcome;
      });
      const outcome = await attempt.step;
      if (waiter.isGone()) return { outcome, isEarlier };
      if (outcome.final && this.#open.peek(name) === attempt) this.#open.delete(name);
      if (!outcome.isPending || Date.now() >= waiter.deadline) return { outcome, isEarlier };
    }
  }
}
