import { randomUUID } from "node:crypto";
import { suspends } from "./approval.js";
import { jsonCopy } from "./json-copy.js";
import { loadFacts } from "./loaders.js";
import { digest } from "./parts.js";
import { type Channel, type RunOptions, runCall, type SubmittedCall, type Tool } from "./run-call.js";
import type {
  JsonObject,
  OpenedSession,
  OpenedTurn,
  OpenTurn,
  PartIds,
  PartInput,
  ToolDefinition,
} from "./wire.js";

export interface CallOptions<Result, Args = JsonObject> extends RunOptions<Result, Args> {
  /** The Idempotency-Key. The same key finds the same call, also from a new process, and never runs a write twice. */
  key?: string;
  /** The model's reason, for the reviewer. */
  rationale?: string;
  definition?: ToolDefinition;
}

export interface CallRequest<Args, Result> extends CallOptions<Result, Args> {
  tool: string;
  args: Args;
}

const RATIONALE_LENGTH = 16_384;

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

  /** The ids of the parts that the server holds from your application, whichever process sent them. */
  async storedPartIds(): Promise<string[]> {
    return (await this.#channel.transport.request<PartIds>("GET", `/sessions/${this.id}/provenance`)).ids;
  }

  /** Starts the turn of a new user message. `replying_to` is the agent's message that it answers. */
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
    options?: Omit<CallOptions<Result, Args>, "key">,
  ): (args: Args, callOptions?: CallOptions<Result, Args>) => Promise<Result> {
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
    const args = jsonCopy(request.args ?? {}, "args");
    const facts = request.facts && (await loadFacts(request, args));
    request.signal?.throwIfAborted();
    const call = {
      tool: request.tool,
      args,
      facts,
      rationale: request.rationale?.slice(0, RATIONALE_LENGTH),
      definition: request.definition,
      suspends: suspends(request) || undefined,
      reread: request.key ? true : undefined,
      // A submit may queue and be retried, so it cannot redeem on what was loaded before it.
      redeem: request.facts || request.resource ? undefined : randomUUID(),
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
