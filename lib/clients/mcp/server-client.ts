import {
  Client,
  type ClientOptions,
  type ConnectOptions,
  isJSONRPCRequest,
  ProtocolError,
  ProtocolErrorCode,
  type RequestOptions,
  SseError,
  type Transport,
} from "@modelcontextprotocol/client";
import type { JsonObject } from "@/lib/core/schema/common";
import { version } from "@/package.json";
import { type Question, Unchecked } from "./exchange";

const UNCHECKED = ["tools/call", "tools/list", "resources/list", "resources/templates/list", "prompts/list"];
/** Marks an error as ours, since no server can send this very object. */
const STREAM_ENDED = {};
const PING_MS = 5000;

/** Servers answer a session that they do not know with either status. */
function mayMeanNoSession(error: unknown): boolean {
  const { status } = error as { status?: number };
  return status === 404 || status === 400;
}

/** Whether the server itself answered with this error, so that the outcome is known. */
export function isServersWord(error: unknown): error is ProtocolError {
  return error instanceof ProtocolError && error.data !== STREAM_ENDED;
}

/** The official client, except that it refuses no list or tool result for a flaw in a part of it. */
export class ServerClient extends Client {
  /** How many requests wait for their answer. */
  waiting = 0;
  #isRetired = false;

  constructor(options: ClientOptions) {
    super({ name: "countersign", version }, options);
    for (const method of UNCHECKED) this.acceptResultType(method, "complete");
    // With the oldest HTTP transport every answer comes by one stream, so its end is the connection's.
    this.onerror = (error) => {
      if (error instanceof SseError && this.getServerVersion()) void this.close();
    };
  }

  /** `callTool` comes through here too, with the headers that a tool's schema asks for. */
  override async request(request: Question, ...rest: unknown[]): Promise<never> {
    const schema = request.method === "tools/call" && rest.length === 1 ? [Unchecked] : [];
    this.waiting++;
    try {
      return await (Reflect.apply(super.request, this, [request, ...schema, ...rest]) as Promise<never>);
    } finally {
      this.waiting--;
      this.#closeIfDone();
    }
  }

  /** Whether a request failed because the session is gone. A server that refused only that request still takes a ping. */
  async isForgotten(error: unknown): Promise<boolean> {
    if (!mayMeanNoSession(error)) return false;
    if (this.#isRetired) return true;
    if (this.transport?.sessionId === undefined) return false;
    return this.send({ method: "ping" }, { timeout: PING_MS }).then(() => false, mayMeanNoSession);
  }

  /** Gives way to a new client at once, and closes when the requests under way have their own answers. */
  retire(): void {
    this.#isRetired = true;
    this.onclose?.();
    this.#closeIfDone();
  }

  #closeIfDone(): void {
    if (this.#isRetired && this.waiting === 0) this.close().catch(() => {});
  }

  send(request: Question, options?: RequestOptions): Promise<JsonObject> {
    return this.request(request, Unchecked, options);
  }

  override connect(transport: Transport, options?: ConnectOptions): Promise<void> {
    // A request whose stream breaks would otherwise wait for its time-out. If it was answered, this is ignored.
    const send = transport.send.bind(transport);
    transport.send = (message, sending) => {
      if (!isJSONRPCRequest(message) || sending?.onRequestStreamEnd) return send(message, sending);
      const error = {
        code: ProtocolErrorCode.InternalError,
        message: "Connection closed",
        data: STREAM_ENDED,
      };
      const onRequestStreamEnd = (): void => transport.onmessage?.({ jsonrpc: "2.0", id: message.id, error });
      return send(message, { ...sending, onRequestStreamEnd });
    };
    return super.connect(transport, options);
  }
}
