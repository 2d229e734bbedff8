import {
  CLIENT_CAPABILITIES_META_KEY,
  type ClientCapabilities,
  type JSONRPCRequest,
  type Result,
  Server,
  type ServerContext,
} from "@modelcontextprotocol/server";
import { z } from "zod";
import type { JsonObject } from "@/lib/core/schema/common";
import { version } from "@/package.json";
import { type AttendOptions, askWithin, attend, statedIntent } from "./attend";
import { LONGEST_ANSWER_MS, type Question, Unchecked, type Waiter } from "./exchange";
import type { Gateway } from "./gateway";
import type { Peer } from "./relay";
import type { Seat } from "./seat";

const OfTask = { params: z.object({ taskId: z.string() }) };

type Handler = (request: JSONRPCRequest, context: ServerContext) => Promise<Result>;

export interface FrontOptions extends AttendOptions {
  /** Whether it serves a connection or session, and not a single request. */
  isLasting: boolean;
}

/** The MCP server that the client talks to, in either protocol generation. */
export class Front extends Server {
  readonly #watching = new Map<string, () => void>();
  readonly #initialized = Promise.withResolvers<void>();
  readonly #met = new Set<Gateway>();
  readonly #peer: Peer = {
    ask: async (question, signal) => {
      await this.#initialized.promise;
      return this.request(question, Unchecked, { signal, timeout: LONGEST_ANSWER_MS });
    },
    notify: (notification) => this.#tell(notification),
  };

  constructor(
    private readonly seat: Seat,
    private readonly options: FrontOptions,
  ) {
    const isOlder = options.era === "legacy";
    super(
      { name: "countersign", version },
      {
        capabilities: {
          tools: { listChanged: true },
          resources: { listChanged: true, subscribe: true },
          prompts: { listChanged: true },
          completions: {},
          logging: {},
          ...(isOlder && { tasks: { list: {}, cancel: {}, requests: { tools: { call: {} } } } }),
        },
      },
    );
    this.#serveRequests();
    if (isOlder) this.#serveOlderClient();
    if (options.isLasting) this.#listen();
  }

  /** The servers are started for a client's capabilities, so their instructions are known only once it greets. */
  protected override _wrapHandler(method: string, handler: Handler): Handler {
    const wrapped = super._wrapHandler(method, handler);
    if (method !== "initialize" && method !== "server/discover") return wrapped;
    return async (request, context) => {
      const greeting = await wrapped(request, context);
      return { ...greeting, instructions: await (await this.#gateway(context)).instructions() };
    };
  }

  async #gateway(context?: ServerContext): Promise<Gateway> {
    const envelope = context?.mcpReq.envelope as Record<string, ClientCapabilities> | undefined;
    const gateway = this.seat.gatewayFor(
      envelope?.[CLIENT_CAPABILITIES_META_KEY] ?? this.getClientCapabilities(),
    );
    if (this.options.isLasting && this.options.era === "legacy") {
      this.#met.add(gateway);
      gateway.peers.add(this.#peer);
    }
    await gateway.started;
    return gateway;
  }

  #attend<Answer>(
    context: ServerContext,
    work: (gateway: Gateway, waiter: Waiter) => Promise<Answer>,
  ): Promise<Answer> {
    // Only a request that may be answered with `input_required` can get that in place of its answer.
    return attend(context, this.options, async (waiter) =>
      work(await this.#gateway(context), waiter),
    ) as Promise<Answer>;
  }

  #serveRequests(): void {
    const list = (context: ServerContext): Promise<Gateway> => this.#gateway(context);
    this.setRequestHandler("tools/list", async (_, context) => ({
      tools: await (await list(context)).listTools(),
    }));
    this.setRequestHandler("prompts/list", async (_, context) => ({
      prompts: await (await list(context)).listPrompts(),
    }));
    this.setRequestHandler("resources/list", async (_, context) => ({
      resources: await (await list(context)).listResources(),
    }));
    this.setRequestHandler("resources/templates/list", async (_, context) => ({
      resourceTemplates: await (await list(context)).listTemplates(),
    }));
    this.setRequestHandler("tools/call", ({ params }, context) => {
      const call = async (gateway: Gateway, waiter: Waiter) => {
        const result = await gateway.callTool(params.name, (params.arguments ?? {}) as JsonObject, waiter);
        return this.projectCallToolResult(result, gateway.outputSchemaOf(params.name));
      };
      if (this.options.era === "modern" || !("task" in params && params.task))
        return this.#attend(context, call);
      const task = this.seat.tasks.start(statedIntent(context), async (waiter) =>
        call(await this.#gateway(), waiter),
      );
      return { task, content: [] };
    });
    this.setRequestHandler("resources/read", ({ params }, context) =>
      this.#attend(context, (gateway, waiter) => gateway.readResource(params.uri, waiter)),
    );
    this.setRequestHandler("prompts/get", ({ params }, context) =>
      this.#attend(context, (gateway, waiter) =>
        gateway.getPrompt(params.name, params.arguments ?? {}, waiter),
      ),
    );
    this.setRequestHandler("completion/complete", ({ params }, context) =>
      this.#attend(context, (gateway, waiter) => gateway.complete(params, waiter)),
    );
  }

  #serveOlderClient(): void {
    const { tasks } = this.seat;
    const { inFlight, isLasting } = this.options;
    this.setRequestHandler("tasks/list", { params: z.object({}) }, () => ({ tasks: tasks.list() }));
    this.setRequestHandler("tasks/get", OfTask, ({ taskId }) => ({ ...tasks.get(taskId).state }));
    this.setRequestHandler("tasks/cancel", OfTask, ({ taskId }) => ({ ...tasks.get(taskId).cancel() }));
    this.setRequestHandler("tasks/result", OfTask, ({ taskId }, context) =>
      tasks.get(taskId).result(askWithin(context)),
    );
    this.use("logging/setLevel", async (request, context, next) => {
      const result = await next(request, context);
      (await this.#gateway()).setLogLevel(request.params?.level as never);
      return result;
    });
    this.setNotificationHandler("notifications/roots/list_changed", async () =>
      (await this.#gateway()).announceRoots(),
    );
    if (inFlight) {
      this.setNotificationHandler("notifications/cancelled", ({ params }) => {
        for (const request of inFlight) request.isCancelled ||= request.id === params.requestId;
      });
    }
    if (!isLasting) return;
    const unwatch = (uri: string): void => {
      this.#watching.get(uri)?.();
      this.#watching.delete(uri);
    };
    this.setRequestHandler("resources/subscribe", async ({ params: { uri } }, context) => {
      const stop = await this.#attend(context, (gateway, waiter) => gateway.subscribe(uri, waiter));
      unwatch(uri);
      this.#watching.set(uri, stop);
      return {};
    });
    this.setRequestHandler("resources/unsubscribe", ({ params: { uri } }) => {
      unwatch(uri);
      return {};
    });
  }

  #listen(): void {
    const isOlder = this.options.era === "legacy";
    const listener = (notification: Question): void => {
      const uri = notification.params?.uri;
      // An update may name a part of what is watched. For a 2026 client, the SDK does the sorting.
      const isWanted =
        typeof uri !== "string" || !isOlder || this.#watching.keys().some((own) => uri.startsWith(own));
      if (isWanted) this.#tell(notification);
    };
    this.seat.listeners.add(listener);
    this.oninitialized = this.#initialized.resolve;
    if (!isOlder) this.#initialized.resolve();
    this.onclose = () => {
      this.seat.listeners.delete(listener);
      for (const gateway of this.#met) gateway.peers.delete(this.#peer);
      for (const stop of this.#watching.values()) stop();
    };
  }

  #tell({ method, params }: Question): void {
    this.#initialized.promise
      .then(() =>
        method === "notifications/message"
          ? this.sendLoggingMessage(params as never, this.transport?.sessionId)
          : this.notification({ method, params }),
      )
      .catch(() => {});
  }
}
