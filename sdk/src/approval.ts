import { randomUUID } from "node:crypto";
import type { Warn } from "./background.js";
import {
  CountersignError,
  isRefusalCode,
  NotApproved,
  RequestRefused,
  StillPending,
  Unreachable,
} from "./errors.js";
import { type Loaders, withCurrentState } from "./loaders.js";
import { LONGEST_TIMER_MS, type Transport } from "./transport.js";
import type { Call, Redeem, Redemption } from "./wire.js";

export interface WaitOptions {
  /** Withdraws the call, and rejects with the signal's reason. */
  signal?: AbortSignal;
  /** After this long, throw `StillPending` and leave the call waiting. By default, wait until it expires. */
  waitMs?: number;
  /** Told once if the call waits for a person. Store `call.id` here to resume it later. */
  onPending?(call: Call): unknown;
}

/** Short enough for the idle limits of common proxies. */
const POLL_SECONDS = 25;

export function callPath(id: string): string {
  return `/calls/${encodeURIComponent(id)}`;
}

/** A redemption, and the facts with which it was given. */
export type Spent = Redemption & Pick<Redeem, "facts">;

/** Each retry loads the state again: one that outlasts an outage must not vouch for how things were before it. */
export async function spend(
  transport: Transport,
  request: Redeem,
  loaders: Loaders<never>,
  limits: { signal?: AbortSignal; until?: number } = {},
): Promise<Spent> {
  let body = await withCurrentState(request, loaders);
  const renewBody = async (): Promise<Redeem> => {
    body = await withCurrentState(request, loaders);
    return body;
  };
  const sending = { ...limits, body, renewBody, idempotencyKey: randomUUID() };
  const redemption = await transport.request<Redemption>("POST", "/confirmations/redeem", sending);
  // Something else that answers 200 at this address is no approval.
  if (redemption.call_id && redemption.args) return { ...redemption, facts: body.facts };
  throw new Unreachable(transport.url, "the answer is not a redemption");
}

async function waitForDecision(transport: Transport, held: Call, options: WaitOptions): Promise<Call> {
  const { signal, waitMs = Number.POSITIVE_INFINITY } = options;
  signal?.throwIfAborted();
  if (waitMs <= 0) throw new StillPending(held);
  const stop = new AbortController();
  const abort = (): void => stop.abort();
  const timer = waitMs <= LONGEST_TIMER_MS ? setTimeout(abort, waitMs) : undefined;
  signal?.addEventListener("abort", abort);
  let call = held;
  try {
    while (call.status === "pending") {
      call = await transport.request<Call>("GET", `${callPath(call.id)}?wait=${POLL_SECONDS}`, {
        signal: stop.signal,
        holdMs: POLL_SECONDS * 1000,
        until: Date.parse(call.expires_at),
      });
    }
    return call;
  } catch (error) {
    throw stop.signal.aborted ? new StillPending(call) : error;
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", abort);
  }
}

/** The call as it is now, if its redemption failed because a person took the approval back. */
async function afterTakeBack(
  transport: Transport,
  call: Call,
  refusal: unknown,
  signal: AbortSignal | undefined,
): Promise<Call | undefined> {
  const isRevoked = refusal instanceof RequestRefused && refusal.code === "revoked";
  if (!isRevoked || call.decision !== "REQUIRE_HUMAN_APPROVAL") return undefined;
  const now = await transport.request<Call>("GET", callPath(call.id), { signal }).catch(() => call);
  return now.decided_at === call.decided_at ? undefined : now;
}

/** Waits for the call's decision and redeems it. It returns only if the tool may run now. */
export async function obtainApproval(
  { transport, warn }: { transport: Transport; warn: Warn },
  submitted: Call,
  options: WaitOptions & Loaders<never>,
): Promise<{ call: Call; redemption: Spent }> {
  const { signal, waitMs = Number.POSITIVE_INFINITY } = options;
  const waitEnd = Date.now() + waitMs;
  let isHeld = false;
  let call = submitted;
  try {
    for (;;) {
      signal?.throwIfAborted();
      if (call.status === "pending") {
        if (!isHeld) (async () => options.onPending?.(call))().catch(warn);
        call = await waitForDecision(transport, call, {
          signal,
          waitMs: isHeld ? waitEnd - Date.now() : waitMs,
        });
        isHeld = true;
      }
      const { confirmation_id, tool, args } = call;
      if (!call.reasons) throw new Unreachable(transport.url, "the answer is not a call");
      if (call.status !== "approved" || !confirmation_id) throw new NotApproved(call);
      if (call.facts && !options.facts) {
        const message =
          "This call was submitted with facts, so taking it up needs the same `facts` function.";
        throw new CountersignError("bad_facts", message);
      }
      // A person's approval should outlast a restart, as the wait for it did.
      const until = isHeld ? Math.min(Date.parse(call.expires_at), waitEnd) : undefined;
      try {
        const request = { confirmation_id, tool, args };
        return { call, redemption: await spend(transport, request, options, { signal, until }) };
      } catch (error) {
        const renewed = await afterTakeBack(transport, call, error, signal);
        if (!renewed) throw error;
        call = renewed;
      }
    }
  } catch (error) {
    if (signal?.aborted) {
      if (call.status !== "redeemed") await transport.request("DELETE", callPath(call.id)).catch(warn);
      throw signal.reason;
    }
    if (error instanceof RequestRefused && isRefusalCode(error.code)) throw new NotApproved(call, error.code);
    throw error;
  }
}
