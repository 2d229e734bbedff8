import { randomUUID } from "node:crypto";
import { LRUCache } from "lru-cache";
import { digestArgs } from "@/lib/core/json/digest";
import type { JsonObject } from "@/lib/core/schema/common";

const MOST_CALLS = 1000;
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

interface SharedCall<Outcome> {
  key: string;
  step?: Promise<Outcome>;
  isFinal?: boolean;
}

/**
 * MCP has no id that survives a retry, so the tool and its arguments stand for one: requests with the same
 * share a call until one of them has been handed its final outcome.
 */
export class SharedCalls<Outcome extends Step> {
  readonly #open = new LRUCache<string, SharedCall<Outcome>>({ max: MOST_CALLS });

  async join(
    request: { tool: string; args: JsonObject },
    waiter: Waiter,
    advance: (key: string, waitMs: number) => Promise<Outcome>,
  ): Promise<{ outcome: Outcome; isEarlier: boolean }> {
    const name = `${digestArgs(request.args)} ${request.tool}`;
    const call = this.#open.get(name) ?? { key: randomUUID() };
    const isEarlier = call.isFinal === true;
    this.#open.set(name, call, { noUpdateTTL: true });
    for (;;) {
      call.step ??= advance(call.key, Math.max(0, waiter.deadline - Date.now())).then((outcome) => {
        call.isFinal = outcome.final;
        if (outcome.final) this.#open.set(name, call, { ttl: RESULT_KEPT_MS });
        else call.step = undefined;
        return outcome;
      });
      const outcome = await call.step;
      if (waiter.isGone()) return { outcome, isEarlier };
      if (outcome.final && this.#open.peek(name) === call) this.#open.delete(name);
      if (!outcome.isPending || Date.now() >= waiter.deadline) return { outcome, isEarlier };
    }
  }
}
