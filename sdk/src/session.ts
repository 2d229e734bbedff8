import { randomUUID } from "node:crypto";
import { types } from "node:util";
import { CountersignError } from "./errors.js";
import { digest } from "./parts.js";
import { messageOf } from "./result-text.js";
import { type Channel, type RunOptions, runCall, type SubmittedCall, type Tool } from "./run-call.js";
import type { JsonObject, OpenedSession, OpenedTurn, OpenTurn, PartInput, ToolDefinition } from "./wire.js";

export interface CallOptions<Result> extends RunOptions<Result> {
  /** The Idempotency-Key. The same key finds the same call, also from a new process, and never runs it twice. */
  key?: string;
  /** The model's reason, for the reviewer. */
  rationale?: string;
  definition?: ToolDefinition;
}

export interface CallRequest<Args, Result> extends CallOptions<Result> {
  tool: string;
  args: Args;
}

const RATIONALE_LENGTH = 16_384;

/** A copy, refused if JSON would silently turn a value into something else. */
function asJson(args: unknown): JsonObject {
  const refuseLoss = (key: string, value: unknown): unknown => {
    const isLost =
      typeof value === "number"
        ? !Number.isFinite(value)
        : typeof value === "function" || types.isMap(value) || types.isSet(value);
    if (isLost) throw new Error(`"${key}" has no JSON form`);
    return value;
  };
  try {
    return JSON.parse(JSON.stringify(args ?? {}, refuseLoss));
  } catch (cause) {
    throw new CountersignError("bad_args", `The arguments must be JSON: ${messageOf(cause)}`, { cause });
  }
}

/** A key may be a model's tool-call id, which need not fit into a header. */
function headerKey(key: string | undefined): string {
  if (!key) return randomUUID();
  return /^[\w.:-]{1,255}$/.test(key) ? key : digest(key);
}

export class Session {
  readonly id: string;
  /** For an agent in another process. It can submit calls, but neither redeem them nor state trust. */
  readonly token: string;
  readonly tools: string[];
  readonly #channel: Channel;

  constructor(channel: Channel, opened: OpenedSession) {
    this.#channel = channel;
    this.id = opened.id;
    this.token = opened.token;
    this.tools = opened.tools;
  }

  /** Records what the agent has read. Each part is sent once, with the next call or shortly. */
  addParts(parts: readonly PartInput[]): void {
    this.#channel.parts.add(parts);
  }

  /** Starts the turn of a new user message. */
  async openTurn(turn: OpenTurn): Promise<OpenedTurn> {
    // Else the user's parts from the last turn would vouch in this one.
    await this.#channel.parts.flush();
    const body = { ...turn, intent_id: turn.intent_id ?? randomUUID() };
    return this.#channel.transport.request("POST", `/sessions/${this.id}/turns`, { body });
  }

  /** Resolves once the queued parts and outcomes are stored. */
  async flush(): Promise<void> {
    await Promise.all([this.#channel.parts.flush(), this.#channel.outcomes.flush()]);
  }

  /** Ends the session and cancels its open calls. */
  async end(): Promise<void> {
    await this.flush().catch(this.#channel.warn);
    await this.#channel.transport.request("DELETE", `/sessions/${this.id}`);
  }

  /** The same tool, which runs only once its call is approved, and with the approved arguments. */
  guard<Args = JsonObject, Result = unknown>(
    tool: string,
    run: Tool<Args, Result>,
    options?: Omit<CallOptions<Result>, "key">,
  ): (args: Args, callOptions?: CallOptions<Result>) => Promise<Result> {
    return (args, callOptions) => this.run({ ...options, ...callOptions, tool, args }, run);
  }

  /** Submits one call, waits, redeems, runs the tool and reports. */
  async run<Args = JsonObject, Result = unknown>(
    request: CallRequest<Args, Result>,
    run: Tool<Args, Result>,
  ): Promise<Result> {
    request.signal?.throwIfAborted();
    const { transport, parts } = this.#channel;
    const idempotencyKey = headerKey(request.key);
    const call = {
      tool: request.tool,
      args: asJson(request.args),
      rationale: request.rationale?.slice(0, RATIONALE_LENGTH),
      definition: request.definition,
      redeem: randomUUID(),
    };
    // The signal does not cut this short: only its answer says which call to withdraw.
    const submitted = await parts
      .carry((provenance) =>
        transport.request<SubmittedCall>("POST", `/sessions/${this.id}/calls`, {
          body: { ...call, provenance },
          idempotencyKey,
        }),
      )
      .catch((error: unknown) => {
        request.signal?.throwIfAborted();
        throw error;
      });
    return runCall(this.#channel, submitted, run, request);
  }
}
