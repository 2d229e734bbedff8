import { randomUUID } from "node:crypto";
import type { Warn } from "./background.js";
import { CountersignError, NotApproved, StillPending, Unreachable } from "./errors.js";
import { currentState, type Loaders } from "./loaders.js";
import { LONGEST_TIMER_MS, type Transport } from "./transport.js";
import type { Call, JsonObject, NextStep, Redeem, Redemption } from "./wire.js";

export interface WaitOptions {
  /** Rejects with the signal's reason, and withdraws the call unless `onAbort` says otherwise. */
  signal?: AbortSignal;
  /** After this long, throw `StillPending` and leave the call waiting. By default, wait until it expires. */
  waitMs?: number;
  /** `leave` keeps the call for another process to take up. It is the default with `waitMs: 0`. */
  onAbort?: "withdraw" | "leave";
  /** Told once if the call waits for a person. Store `call.id` here to resume it later. */
  onPending?(call: Call): unknown;
}

/** Short enough for the idle limits of common proxies. */
const POLL_SECONDS = 25;

export function callPath(id: string): string {
  return `/calls/${encodeURIComponent(id)}`;
}

/** Whether the caller means another process to take a held call up. */
export function suspends({ onAbort, waitMs }: WaitOptions): boolean {
  return onAbort === "leave" || waitMs === 0;
}

/** A redemption, and the facts with which it was given. */
export type Spent = Redemption & Pick<Redeem, "facts">;

/** The server's word that a tool may run now. */
export interface Approval extends Pick<NextStep, "call" | "note" | "report"> {
  redemption: Spent;
}

type Limits = { signal?: AbortSignal; until?: number };

/** Each retry loads the state again: one that outlasts an outage must not vouch for how things were before it. */
async function postWithState<Answer>(
  transport: Transport,
  path: string,
  load: () => Promise<Pick<Redeem, "facts">>,
  limits: Limits,
): Promise<{ answer: Answer; facts: JsonObject | undefined }> {
  let body = await load();
  const renewBody = async (): Promise<object> => {
    body = await load();
    return body;
  };
  const answer = await transport.request<Answer>("POST", path, {
    ...limits,
    body,
    renewBody,
    idempotencyKey: randomUUID(),
  });
  return { answer, facts: body.facts };
}

/** Spends a confirmation. Facts come only from the loader: a copy of the call's own would always match. */
export async function spend(transport: Transport, request: Redeem, loaders: Loaders<never>): Promise<Spent> {
  const { confirmation_id, tool, args, resource } = request;
  const load = async (): Promise<Redeem> => ({
    confirmation_id,
    tool,
    args,
    resource,
    ...(await currentState(loaders, args)),
  });
  const { answer, facts } = await postWithState<Redemption>(transport, "/confirmations/redeem", load, {});
  // Something else that answers 200 at this address is no approval.
  if (answer.call_id && answer.args) return { ...answer, facts };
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

async function start(
  transport: Transport,
  call: Call,
  options: Loaders<never> & { sessionId?: string },
  limits: Limits,
): Promise<NextStep> {
  const isApproved = call.status === "approved";
  if (isApproved && call.facts && !options.facts) {
    const message = "This call was submitted with facts, so taking it up needs the same `facts` function.";
    throw new CountersignError("bad_facts", message);
  }
  const request = {
    redeem: randomUUID(),
    args_digest: call.args_digest,
    args: call.would && call.args,
    session_id: options.sessionId,
  };
  const load = async (): Promise<object> => ({
    ...request,
    ...(isApproved && (await currentState(options, call.args))),
  });
  const { answer, facts } = await postWithState<NextStep>(
    transport,
    `${callPath(call.id)}/start`,
    load,
    limits,
  );
  return Object.assign(answer, answer.redemption && { redemption: { ...answer.redemption, facts } });
}

/** Waits for the call's decision and redeems it. It returns only if the tool may run now. */
export async function obtainApproval(
  { transport, warn }: { transport: Transport; warn: Warn },
  first: Omit<NextStep, "next" | "session_id">,
  options: WaitOptions & Loaders<never> & { sessionId?: string },
): Promise<Approval> {
  const { signal, waitMs = Number.POSITIVE_INFINITY } = options;
  const waitEnd = Date.now() + waitMs;
  let isHeld = false;
  let step = first;
  try {
    for (;;) {
      let { call } = step;
      if (!call?.reasons) throw new Unreachable(transport.url, "the answer is not a call");
      if (step.redemption) return step as Approval;
      signal?.throwIfAborted();
      if (step.refusal) throw new NotApproved(call, step.refusal);
      if (call.status === "pending") {
        if (!isHeld) (async () => options.onPending?.(call))().catch(warn);
        call = await waitForDecision(transport, call, {
          signal,
          waitMs: isHeld ? waitEnd - Date.now() : waitMs,
        });
        isHeld = true;
      }
      // A person's approval should outlast a restart, as the wait for it did.
      const until = isHeld ? Math.min(Date.parse(call.expires_at), waitEnd) : undefined;
      step = await start(transport, call, options, { signal, until });
    }
  } catch (error) {
    if (!signal?.aborted) throw error;
    const { onAbort = suspends(options) ? "leave" : "withdraw" } = options;
    if (onAbort === "withdraw" && step.call.status !== "redeemed")
      await transport.request("DELETE", callPath(step.call.id)).catch(warn);
    throw signal.reason;
  }
}
