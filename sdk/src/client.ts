import { callPath, type Spent, spend } from "./approval.js";
import type { Warn } from "./background.js";
import { Unreachable } from "./errors.js";
import { pickFields } from "./fields.js";
import type { Loaders } from "./loaders.js";
import { OutcomeQueue } from "./outcome-queue.js";
import { PartQueue } from "./part-queue.js";
import { messageOf } from "./result-text.js";
import { type Channel, type RunOptions, runCall, type Tool } from "./run-call.js";
import { Session } from "./session.js";
import { type Connection, Transport } from "./transport.js";
import type { Call, JsonObject, OpenedSession, OpenSession, Redeem } from "./wire.js";

export interface CountersignOptions extends Connection {
  /** Told of failures that no caller waits for, such as a late report. By default, `process.emitWarning`. */
  onWarning?: (error: Error) => void;
}

export interface SessionOptions {
  /** You will open a session that `continues` this one once a call is refused as `full`. Until then, parts that do not fit are kept whole. */
  rollsOver?: boolean;
}

export class Countersign {
  readonly #shared: Omit<Channel, "parts">;
  /** Every handle on a session shares one queue, so that no call overtakes another handle's parts. */
  readonly #queues = new Map<string, WeakRef<PartQueue>>();
  readonly #collected = new FinalizationRegistry<string>((id) => {
    if (!this.#queues.get(id)?.deref()) this.#queues.delete(id);
  });

  constructor(options: CountersignOptions = {}) {
    const transport = new Transport(options);
    const warn: Warn = options.onWarning ?? ((error) => process.emitWarning(messageOf(error), "Countersign"));
    this.#shared = { transport, warn, outcomes: new OutcomeQueue(transport, warn) };
  }

  /** @internal For the adapters. */
  static connectionOf(client: Countersign): Pick<Channel, "transport" | "warn"> {
    return client.#shared;
  }

  #channel(sessionId: string): Channel {
    let parts = this.#queues.get(sessionId)?.deref();
    if (!parts) {
      parts = new PartQueue(this.#shared.transport, sessionId, this.#shared.warn);
      this.#queues.set(sessionId, new WeakRef(parts));
      this.#collected.register(parts, sessionId);
    }
    return { ...this.#shared, parts };
  }

  async openSession(body: OpenSession, { rollsOver = false }: SessionOptions = {}): Promise<Session> {
    const { transport } = this.#shared;
    const earlier = body.continues ? this.#channel(body.continues).parts : undefined;
    // Taken twice, since a part may be stored or added while the server copies the others.
    const unsent = earlier?.unsent() ?? [];
    const opened = await transport.request<OpenedSession>("POST", "/sessions", { body });
    if (!opened.id) throw new Unreachable(transport.url, "the answer is not a session");
    const channel = this.#channel(opened.id);
    channel.parts.markStored(body.provenance ?? []);
    channel.parts.rollsOver = rollsOver;
    channel.parts.add([...unsent, ...(earlier?.unsent() ?? [])]);
    // A child is judged on its ancestors' parts too.
    if (body.parent_id) channel.parts.parent = this.#channel(body.parent_id).parts;
    return new Session(channel, opened);
  }

  /** Takes up a call that was submitted earlier, by any process: waits, redeems, runs and reports. */
  async resume<Args = JsonObject, Result = unknown>(
    callId: string,
    run: Tool<Args, Result>,
    options: RunOptions<Result, Args> = {},
  ): Promise<Result> {
    const call = await this.#shared.transport.request<Call>("GET", callPath(callId));
    const channel = this.#channel(call.session_id);
    // The session's next call may come from another process.
    return runCall(channel, call, run, options).finally(() => channel.parts.flushOrWarn());
  }

  /** For the service that owns a tool: spends the confirmation, and only then acts and reports. */
  async redeem<Result, Args = JsonObject>(
    request: Omit<Redeem, "facts">,
    act: (redemption: Spent) => Result | PromiseLike<Result>,
    options: Loaders<Args> & { summary?(result: Result): string } = {},
  ): Promise<Result> {
    const { transport, outcomes, warn } = this.#shared;
    const redemption = await spend(transport, request, options);
    const { call_id, fields } = redemption;
    let result: Result;
    try {
      result = pickFields<Result>(await act(redemption), fields);
    } catch (error) {
      await outcomes.report(call_id, { ok: false, summary: messageOf(error) }, "now");
      throw error;
    }
    let summary: string | undefined;
    try {
      summary = options.summary?.(result);
    } catch (error) {
      warn(error as Error);
    }
    await outcomes.report(call_id, { ok: true, summary }, "now");
    return result;
  }
}
