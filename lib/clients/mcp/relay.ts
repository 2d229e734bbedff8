import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import {
  type ClientCapabilities,
  type ElicitRequestURLParams,
  isInputRequiredResult,
  LOG_LEVEL_META_KEY,
  type LoggingLevel,
  type Progress,
  ProtocolError,
  ProtocolErrorCode,
  RELATED_TASK_META_KEY,
  type RequestOptions,
  type Root,
  SERVER_INFO_META_KEY,
  type Tool,
  UnauthorizedError,
} from "@modelcontextprotocol/client";
import { isJsonObject, type JsonObject } from "@/lib/core/schema/common";
import type { ServerConfig } from "./config";
import { type Ask, type Exchange, type Log, type Question, type Reply, Unanswered } from "./exchange";
import type { Run } from "./gate";
import { dataPart } from "./parts";
import { rootsWithin, workspaceOf } from "./roots";
import { isServersWord, type ServerClient } from "./server-client";
import type { StandingSession } from "./standing-session";
import { Subscriptions } from "./subscriptions";
import { type ListKind, Upstream } from "./upstream";

const LONGEST_RUN_MS = 24 * 60 * 60_000;
const MOST_ROUNDS = 100;
/** A server says nothing when it has taken up new roots. */
const ROOTS_SETTLE_MS = 100;
/** A client that gives its roots this quickly has not paused the call. */
const NO_PAUSE_MS = 1000;
const ROOTS: Question = { method: "roots/list" };

/** A 2025 client, which can be reached between its requests too. */
export interface Peer {
  ask: Ask;
  notify(notification: Question): void;
}

/** The client's side, as each server's relay needs it. */
export interface ClientSide {
  capabilities: ClientCapabilities;
  /** Whether the client is on another machine, so that its roots would name folders that are not its own. */
  isRemote: boolean;
  session: StandingSession;
  peer(): Peer | undefined;
  logLevel(): LoggingLevel | undefined;
  onChanged(kind: ListKind): void;
  onUpdated(uri: string): void;
}

/** Without the fields that concern only the way between the server and the gateway. */
function withoutEnvelope({ _meta, resultType, task, ttlMs, cacheScope, ...message }: JsonObject): JsonObject {
  const {
    [RELATED_TASK_META_KEY]: _task,
    [SERVER_INFO_META_KEY]: _server,
    ...meta
  } = (_meta ?? {}) as JsonObject;
  return Object.keys(meta).length > 0 ? { ...message, _meta: meta } : message;
}

/** Why a request has no answer from the server, and what follows for the tool. */
function unanswered(id: string, error: Error): Unanswered {
  const { status = 0, cause } = error as { status?: number; cause?: { syscall?: string } };
  const wasRefused = status >= 400 && status < 500 && status !== 408 && status !== 499;
  if (
    wasRefused ||
    error instanceof UnauthorizedError ||
    ["connect", "getaddrinfo"].includes(cause?.syscall ?? "")
  ) {
    return new Unanswered(`Not run: the MCP server "${id}" did not take the request. ${error.message}`);
  }
  return new Unanswered(
    `This call may have run: it was sent to the MCP server "${id}", but no answer came that could be read (${error.message}). Check whether it took effect before you call again.`,
  );
}

/** Carries approved requests to one server, and what that server asks and says back to the client. */
export class Relay {
  readonly upstream: Upstream;
  readonly subscriptions = new Subscriptions();
  readonly #capabilities: ClientCapabilities;
  readonly #workspace?: string;
  /** Each with the server's id for its task, if it is one. */
  readonly #running = new Map<Exchange, string | undefined>();
  /** What a server that asked was told, for a client that can be asked only during a call. */
  #roots?: Reply;

  constructor(
    config: ServerConfig,
    private readonly side: ClientSide,
  ) {
    const { roots, ...others } = side.capabilities;
    this.#workspace = workspaceOf(config.connection);
    const hasRoots = roots && (!side.isRemote || this.#workspace);
    this.#capabilities = hasRoots ? { ...others, roots: { listChanged: true } } : others;
    this.upstream = new Upstream(config, {
      principal: side.session.principal,
      capabilities: this.#capabilities,
      prepare: (client) => this.#prepare(client),
      onConnected: (client) => {
        this.subscriptions.renew(client);
        this.setLogLevel();
      },
      onChanged: (kind) => side.onChanged(kind),
    });
  }

  #prepare(client: ServerClient): void {
    client.fallbackRequestHandler = ({ method, params }, { mcpReq }) =>
      this.#answer({ method, params }, undefined, mcpReq.signal);
    client.fallbackNotificationHandler = async ({ method, params = {} }) => {
      if (method === "notifications/resources/updated") this.side.onUpdated(String(params.uri));
      if (method === "notifications/elicitation/complete") this.side.peer()?.notify({ method, params });
      if (method === "notifications/message") {
        const waiter = [...this.#running.keys()]
          .flatMap(({ waiters }) => waiters)
          .findLast(({ onLog }) => onLog);
        if (waiter) waiter.onLog?.(params as Log);
        else this.side.peer()?.notify({ method, params });
      }
      if (method === "notifications/tasks/status" && typeof params.statusMessage === "string") {
        for (const [{ first }, id] of this.#running)
          if (id === params.taskId) first.task?.say(params.statusMessage);
      }
    };
  }

  setLogLevel(): void {
    const [client, level] = [this.upstream.ready, this.side.logLevel()];
    if (level && client?.getProtocolEra() === "legacy" && client.getServerCapabilities()?.logging) {
      client.setLoggingLevel(level).catch(() => {});
    }
  }

  announceRoots(): void {
    if (this.upstream.ready?.getProtocolEra() === "legacy")
      this.upstream.ready.sendRootsListChanged().catch(() => {});
  }

  /** A 2025 server does not say which request a question belongs to. They are all the same user's. */
  #likelyAsker(): Exchange | undefined {
    const attended = [...this.#running.keys()].filter((one) => one.isAsking || one.waiters.length > 0);
    return attended.findLast(({ isAsking }) => !isAsking) ?? attended.at(-1);
  }

  async #answer(question: Question, own?: Exchange, signal = new AbortController().signal): Promise<Reply> {
    const { method } = question;
    const { roots, sampling, elicitation } = this.#capabilities;
    const exchange = own ?? this.#likelyAsker();
    const peer = this.side.peer();
    if (method === ROOTS.method && roots) {
      if (own) return this.#confine(await own.ask(ROOTS));
      if (peer && !this.side.isRemote) return this.#confine(await peer.ask(ROOTS, signal));
      this.#roots ??= exchange ? this.#confine(await exchange.ask(ROOTS, signal)) : { roots: [] };
      return this.#roots;
    }
    const isSampling = method === "sampling/createMessage";
    if (isSampling ? !sampling : method !== "elicitation/create" || !elicitation) {
      throw new ProtocolError(ProtocolErrorCode.MethodNotFound, `The client does not offer ${method}.`);
    }
    const params = {
      ...withoutEnvelope((question.params ?? {}) as JsonObject),
      // With the conversation, a sample would hand the server what no call has carried.
      includeContext: undefined,
    };
    await this.#record(isSampling ? "sampling_request" : "elicitation", params);
    if (exchange) return exchange.ask({ method, params }, signal);
    if (peer && !isSampling) return peer.ask({ method, params }, signal);
    throw new ProtocolError(ProtocolErrorCode.InvalidRequest, `${method} is passed on only during a call.`);
  }

  #record(type: string, data: unknown): Promise<void> {
    return this.side.session.record([dataPart({ source: this.upstream.id, type }, data)]);
  }

  #confine(reply: Reply): Reply {
    return this.#workspace ? { roots: rootsWithin(this.#workspace, reply.roots as Root[]) } : reply;
  }

  /** A 2026 client announces no change of its roots, so it is asked before each call to a server that keeps them. */
  async #refreshRoots(exchange: Exchange): Promise<void> {
    const roots = await exchange.ask(ROOTS).then(
      (reply) => this.#confine(reply),
      (error: Error) => Promise.reject(new Unanswered(`Not run: the client gave no roots. ${error.message}`)),
    );
    if (isDeepStrictEqual(roots, this.#roots)) return;
    this.#roots = roots;
    this.announceRoots();
    await sleep(ROOTS_SETTLE_MS);
  }

  /**
   * Sends an approved request. While the server answers that it needs input or a sign-in, the same request is sent
   * again with what it asked for.
   */
  async send(request: Question, { exchange, confirm }: Run, tool?: Tool): Promise<JsonObject> {
    const began = Date.now();
    // A client cannot be asked anything while it waits for completions.
    if (this.#roots && request.method !== "completion/complete") await this.#refreshRoots(exchange);
    this.#running.set(exchange, undefined);
    try {
      let input = {};
      for (let round = 0; round < MOST_ROUNDS; round++) {
        if (round > 0 || Date.now() - began > NO_PAUSE_MS) await confirm();
        const params = { ...request.params, ...input };
        const result = await this.#sendOnce({ ...request, params }, exchange, tool).catch((error) =>
          this.#signIn(error, exchange),
        );
        if (!result) continue;
        if (!isInputRequiredResult(result)) return withoutEnvelope(result);
        const asked = Object.entries(result.inputRequests ?? {}).map(async ([key, question]) => [
          key,
          await this.#answer(question as Question, exchange),
        ]);
        const replies = await Promise.all(asked).catch((error: Error) => {
          throw new Unanswered(`Not finished: the server needs input that it did not get. ${error.message}`);
        });
        if (replies.length === 0) await sleep(250);
        const inputResponses = replies.length > 0 ? Object.fromEntries(replies) : undefined;
        input = { inputResponses, requestState: result.requestState };
      }
      throw new Unanswered(`Not finished: the server asked for more input ${MOST_ROUNDS} times.`);
    } finally {
      this.#running.delete(exchange);
    }
  }

  async #sendOnce(request: Question, exchange: Exchange, tool?: Tool, isRetry = false): Promise<JsonObject> {
    const client = await this.upstream.client().catch((error: Error) => {
      throw new Unanswered(`Not run: ${error.message}`);
    });
    const { onProgress, logLevel = this.side.logLevel(), task } = exchange.first;
    const onprogress = (progress: Progress): void => {
      for (const waiter of exchange.waiters) waiter.onProgress?.(progress);
    };
    const options = {
      timeout: LONGEST_RUN_MS,
      allowInputRequired: true,
      signal: task?.signal,
      onprogress: onProgress && onprogress,
    };
    const isModern = client.getProtocolEra() === "modern";
    const params = {
      ...request.params,
      ...(isModern && logLevel && { _meta: { [LOG_LEVEL_META_KEY]: logLevel } }),
    };
    try {
      if (!tool) return await client.send({ ...request, params }, options);
      const support = isModern ? undefined : tool.execution?.taskSupport;
      if (support === "required" || (support === "optional" && task)) {
        return await this.#runTask(client, params, exchange, options);
      }
      // Without its output schema: a result is not ours to refuse, since the tool has run.
      const toolDefinition = { ...tool, outputSchema: undefined };
      return (await client.callTool(
        { ...params, name: tool.name },
        { ...options, toolDefinition },
      )) as JsonObject;
    } catch (error) {
      if (isServersWord(error) || error instanceof Unanswered) throw error;
      if (isRetry || !(await client.isForgotten(error))) throw unanswered(this.upstream.id, error as Error);
      // A restarted HTTP server refuses the session that it has forgotten, and so has done nothing.
      client.retire();
      return this.#sendOnce(request, exchange, tool, true);
    }
  }

  /** Follows the server's task to its end, so that its result is recorded as any other is. */
  async #runTask(
    client: ServerClient,
    call: object,
    exchange: Exchange,
    options: RequestOptions,
  ): Promise<JsonObject> {
    const created = await client.send({ method: "tools/call", params: { ...call, task: {} } }, options);
    if (!isJsonObject(created.task)) return created;
    const params = { taskId: String(created.task.taskId) };
    this.#running.set(exchange, params.taskId);
    return client.send({ method: "tasks/result", params }, options).catch((error) => {
      if (options.signal?.aborted) client.send({ method: "tasks/cancel", params }).catch(() => {});
      if (isServersWord(error)) throw error;
      // The task has started, whatever became of this request.
      throw unanswered(this.upstream.id, new Error(error.message));
    });
  }

  /** Hands on the links of a 2025 server's "sign in first" error, and resolves when the request is to be repeated. */
  async #signIn(error: unknown, exchange: Exchange): Promise<undefined> {
    if (!isServersWord(error) || error.code !== ProtocolErrorCode.UrlElicitationRequired) throw error;
    const { elicitations } = (error.data ?? {}) as { elicitations?: ElicitRequestURLParams[] };
    if (!Array.isArray(elicitations) || elicitations.length === 0) throw error;
    await this.#record("elicitation", { message: error.message, elicitations });
    const inWords = [error.message, ...elicitations.map(({ message, url }) => `${message} ${url}`)].join(
      "\n",
    );
    const [isOlder, takesLinks] = [exchange.first.ask, this.#capabilities.elicitation?.url];
    if (isOlder || !takesLinks) {
      const code = isOlder ? error.code : ProtocolErrorCode.InvalidRequest;
      await exchange.pause(takesLinks ? error : new ProtocolError(code, inWords, error.data));
      return;
    }
    const replies = await Promise.all(
      elicitations.map((params) => exchange.ask({ method: "elicitation/create", params })),
    );
    if (replies.some(({ action }) => action !== "accept")) throw new Unanswered(`Not run: ${inWords}`);
  }
}
