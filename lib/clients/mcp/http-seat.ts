import { randomUUID } from "node:crypto";
import {
  createMcpHandler,
  isInitializeRequest,
  WebStandardStreamableHTTPServerTransport,
} from "@modelcontextprotocol/server";
import { LRUCache } from "lru-cache";
import { Front } from "./front";
import { admitWatch, watchesResources } from "./listen";
import type { Seat } from "./seat";

/** Clients seldom end their sessions. */
const MOST_SESSIONS = 64;

/**
 * One user's HTTP requests. A 2025 client gets a session, by which its answers find their questions. One whose
 * session is unknown, as after a restart, is served request by request, and nothing can be asked of it.
 */
export class HttpSeat {
  readonly #sessions = new LRUCache<string, WebStandardStreamableHTTPServerTransport>({
    max: MOST_SESSIONS,
    dispose: (transport) => void transport.close(),
  });
  readonly #handler: ReturnType<typeof createMcpHandler>;

  constructor(
    private readonly seat: Seat,
    private readonly waitMs: number,
  ) {
    const inFlight = new Set<never>();
    this.#handler = createMcpHandler(
      ({ era }) => new Front(seat, { waitMs, era, inFlight, isLasting: false }),
    );
    const { notify } = this.#handler;
    seat.listeners.add(({ method, params }) => {
      if (method === "notifications/tools/list_changed") notify.toolsChanged();
      else if (method === "notifications/prompts/list_changed") notify.promptsChanged();
      else if (method === "notifications/resources/list_changed") notify.resourcesChanged();
      else notify.resourceUpdated(String(params?.uri));
    });
  }

  /** `closed` resolves when the response has ended. */
  async answer(request: Request, parsedBody: unknown, closed: Promise<unknown>): Promise<Response> {
    const session = isInitializeRequest(parsedBody)
      ? await this.#openSession()
      : this.#sessions.get(request.headers.get("mcp-session-id") ?? "");
    if (session) return session.handleRequest(request, { parsedBody });
    if (watchesResources(parsedBody)) void closed.then(await admitWatch(this.seat, parsedBody, this.waitMs));
    return this.#handler.fetch(request, { parsedBody });
  }

  async #openSession(): Promise<WebStandardStreamableHTTPServerTransport> {
    const id = randomUUID();
    const transport = new WebStandardStreamableHTTPServerTransport({
      sessionIdGenerator: () => id,
      onsessionclosed: () => void this.#sessions.delete(id),
    });
    await new Front(this.seat, { waitMs: this.waitMs, era: "legacy", isLasting: true }).connect(transport);
    this.#sessions.set(id, transport);
    return transport;
  }

  async close(): Promise<void> {
    this.#sessions.clear();
    await this.#handler.close();
    await this.seat.close();
  }
}
