import { randomUUID } from "node:crypto";
import { ProtocolError, ProtocolErrorCode } from "@modelcontextprotocol/server";
import { LRUCache } from "lru-cache";
import { digestArgs } from "@/lib/core/json/digest";
import type { JsonObject } from "@/lib/core/schema/common";
import { checkedArgs } from "./exact-values";
import { Exchange, type Waiter } from "./exchange";

const MOST_CALLS = 1000;
const RESULT_KEPT_MS = 60 * 60_000;

/** `final` is false while the same call may yet run. */
export interface Step {
  final: boolean;
  isPending?: boolean;
}

interface SharedCall<Outcome> {
  key: string;
  exchange: Exchange;
  step?: Promise<Outcome>;
  isFinal?: boolean;
}

interface Named {
  tool: string;
  args: JsonObject;
}

function nameOf({ tool, args }: Named, { task }: Waiter): string {
  return `${task?.id ?? ""} ${digestArgs(checkedArgs(args))} ${tool}`;
}

/**
 * MCP has no id that survives a retry, so the tool and its arguments stand for one: requests with the same
 * share a call until one of them has been handed its final outcome.
 */
export class SharedCalls<Outcome extends Step> {
  readonly #open = new LRUCache<string, SharedCall<Outcome>>({ max: MOST_CALLS });
  /** Calls that ended while one of the requests that share them was away to fetch input. */
  readonly #ended = new LRUCache<string, SharedCall<Outcome>>({ max: MOST_CALLS, ttl: RESULT_KEPT_MS });

  /** Whether a request would join a call whose run has begun. */
  hasStarted(request: Named, waiter: Waiter): boolean {
    return this.#open.size > 0 && this.#open.peek(nameOf(request, waiter))?.exchange.hasStarted === true;
  }

  async join(
    request: Named,
    waiter: Waiter,
    advance: (key: string, waitMs: number, exchange: Exchange) => Promise<Outcome>,
  ): Promise<{ outcome: Outcome; isEarlier: boolean }> {
    const name = nameOf(request, waiter);
    const call = this.#open.get(name) ?? { key: randomUUID(), exchange: new Exchange(waiter) };
    if (waiter.resumed && waiter.resumed.state !== call.exchange.id) {
      const { step, exchange } = this.#ended.get(`${waiter.resumed.state} ${name}`) ?? {};
      if (step && exchange?.repeatsDue)
        return { outcome: await exchange.attend(waiter, step), isEarlier: false };
      const message = "This requestState is used up, or belongs to a call with other arguments.";
      throw new ProtocolError(ProtocolErrorCode.InvalidParams, message);
    }
    const isEarlier = call.isFinal === true && !waiter.resumed;
    this.#open.set(name, call, { noUpdateTTL: true });
    for (;;) {
      const waitMs = Math.max(0, waiter.deadline - Date.now());
      call.step ??= advance(call.key, waitMs, call.exchange).then((outcome) => {
        call.isFinal = outcome.final;
        if (outcome.final) this.#open.set(name, call, { ttl: RESULT_KEPT_MS });
        else call.step = undefined;
        return outcome;
      });
      const outcome = await call.exchange.attend(waiter, call.step);
      if (waiter.isGone()) return { outcome, isEarlier };
      if (outcome.final && this.#open.peek(name) === call) {
        this.#open.delete(name);
        if (call.exchange.repeatsDue > 0) this.#ended.set(`${call.exchange.id} ${name}`, call);
      }
      if (!outcome.isPending || Date.now() >= waiter.deadline) return { outcome, isEarlier };
    }
  }
}
