import { setTimeout as sleep } from "node:timers/promises";
import {
  type ClientCapabilities,
  type ClientOptions,
  isSpecType,
  type Prompt,
  ProtocolError,
  ProtocolErrorCode,
  type Resource,
  type ResourceTemplateType,
  SdkError,
  type Tool,
  type Transport,
} from "@modelcontextprotocol/client";
import { digestArgs } from "@/lib/core/json/digest";
import { isJsonObject, type Json, Label } from "@/lib/core/schema/common";
import { complain } from "@/lib/shared/terminal";
import { offersTool, type ServerConfig } from "./config";
import { connectionProblem } from "./connection-problem";
import { definitionOf } from "./definition";
import { Listing } from "./listing";
import { mendTool } from "./mend";
import { isServersWord, ServerClient } from "./server-client";
import { otherGuess, transportFor } from "./transport";

/** Policy tools that stand for the requests that are not tool calls. */
export const READS = {
  listed: "listed/read",
  resource: "resources/read",
  prompt: "prompts/get",
  completion: "completion/complete",
} as const;

const MOST_PAGES = 1000;
const RETRY_MS = { first: 500, longest: 60_000 };
/** An older server may never answer the question whether it speaks the 2026 protocol. */
const PROBE_MS = 2000;

export type ListKind = "tools" | "resources" | "prompts";

export interface Offer {
  /** What the model and the policy call it. */
  name: string;
  /** As the server gives it, under its own name. */
  tool: Tool;
  digest: string;
}

/** The one for whom a server is connected. */
export interface Patron {
  principal?: string;
  capabilities: ClientCapabilities;
  /** Sets the handlers of a new client. */
  prepare(client: ServerClient): void;
  onConnected?(client: ServerClient): void;
  /** A patron that wants to hear of changes also has a lost server connected again. */
  onChanged?(kind: ListKind): void;
}

/** Claims everything, since a server may list a tool only to a client that can serve it. */
const ONLOOKER: Patron = {
  capabilities: { elicitation: { form: {}, url: {} }, sampling: {}, roots: {} },
  prepare: (client) => client.setRequestHandler("roots/list", () => ({ roots: [] })),
};

/** One MCP server. It is connected when first needed, and again after it has gone away. */
export class Upstream {
  readonly id: string;
  readonly prefix: string;
  readonly tools = this.#listing("tools", "tools/list", "tools", (items) => this.#toOffers(items));
  readonly resources = this.#listing("resources", "resources/list", "resources", (items) =>
    items.filter(isSpecType.Resource),
  ) as Listing<Resource>;
  readonly templates = this.#listing("resources", "resources/templates/list", "resourceTemplates", (items) =>
    items.filter(isSpecType.ResourceTemplate),
  ) as Listing<ResourceTemplateType>;
  readonly prompts = this.#listing("prompts", "prompts/list", "prompts", (items) =>
    items.filter(isSpecType.Prompt),
  ) as Listing<Prompt>;
  /** Set while it is connected. */
  ready?: ServerClient;
  #client?: Promise<ServerClient>;
  #transport?: Transport;
  #retryMs = RETRY_MS.first;
  #isRetrying = false;
  #isClosed = false;
  readonly #complaints = new Set<string>();

  constructor(
    private readonly config: ServerConfig,
    private readonly patron: Patron = ONLOOKER,
  ) {
    this.id = config.id;
    this.prefix = config.prefix;
  }

  #complainOnce(message: string): void {
    if (!this.#complaints.has(message) && !this.#isClosed) complain(message);
    this.#complaints.add(message);
  }

  client(): Promise<ServerClient> {
    if (this.#client) return this.#client;
    const since = Date.now();
    const onGone = (): void => {
      if (this.#client !== connected) return;
      if (this.ready && Date.now() - since > RETRY_MS.longest) this.#retryMs = RETRY_MS.first;
      this.#client = this.ready = undefined;
      for (const list of [this.tools, this.resources, this.templates, this.prompts]) list.forget();
      void this.#retry();
    };
    const connected: Promise<ServerClient> = this.#connect().then(
      (client) => {
        this.ready = Object.assign(client, { onclose: onGone });
        this.patron.onConnected?.(client);
        return client;
      },
      (error: Error) => {
        onGone();
        const message = `Could not connect to the MCP server "${this.id}": ${connectionProblem(error, this.config.connection)}`;
        if (this.patron.onChanged) this.#complainOnce(message);
        throw new Error(message, { cause: error });
      },
    );
    this.#client = connected;
    return connected;
  }

  async #retry(): Promise<void> {
    if (this.#isRetrying || !this.patron.onChanged) return;
    this.#isRetrying = true;
    await sleep(this.#retryMs, undefined, { ref: false });
    this.#retryMs = Math.min(2 * this.#retryMs, RETRY_MS.longest);
    this.#isRetrying = false;
    if (this.#isClosed) return;
    for (const list of [this.tools, this.resources, this.templates, this.prompts])
      void list.soon({ waits: false });
  }

  /**
   * A process gets the 2025 handshake first, since a probe would start it twice and an old one may not answer. Over
   * HTTP the probe is first, since a server of both generations can ask nothing of a client of the older.
   */
  async #connect(config = this.config): Promise<ServerClient> {
    if ("command" in config.connection) {
      return this.#connectBy({ mode: "legacy" }).catch((error) =>
        error instanceof ProtocolError ? this.#connectBy({ mode: "auto" }) : Promise.reject(error),
      );
    }
    return this.#connectBy({ mode: "auto", probe: { timeoutMs: PROBE_MS } }, config)
      .catch((error) => {
        if (!(error instanceof SdkError || error instanceof ProtocolError)) throw error;
        return this.#connectBy({ mode: "legacy" }, config).catch(() =>
          this.#connectBy({ mode: "auto" }, config),
        );
      })
      .catch((error) => {
        const other = otherGuess(config, error);
        if (!other) throw error;
        return this.#connect(other).catch(() => Promise.reject(error));
      });
  }

  async #connectBy(
    versionNegotiation: ClientOptions["versionNegotiation"],
    config = this.config,
  ): Promise<ServerClient> {
    if (this.#isClosed) throw new Error("The gateway is closing.");
    const watch = (kind: ListKind, ...lists: Listing<unknown>[]) => ({
      autoRefresh: false,
      debounceMs: 0,
      onChanged: (): void => {
        for (const list of lists) list.forget();
        this.patron.onChanged?.(kind);
      },
    });
    const client = new ServerClient({
      capabilities: this.patron.capabilities,
      versionNegotiation,
      inputRequired: { autoFulfill: false },
      listChanged: {
        tools: watch("tools", this.tools),
        resources: watch("resources", this.resources, this.templates),
        prompts: watch("prompts", this.prompts),
      },
    });
    this.patron.prepare(client);
    const transport = transportFor(config, this.patron.principal);
    this.#transport = transport;
    await client.connect(transport).catch((error) => {
      transport.close().catch(() => {});
      throw error;
    });
    return client;
  }

  #listing<Item>(
    kind: ListKind,
    method: string,
    key: string,
    keep: (items: unknown[]) => Item[],
  ): Listing<Item> {
    const read = async (): Promise<Item[]> => {
      const client = await this.client();
      if (!client.getServerCapabilities()?.[kind]) return [];
      const pages: Json[] = [];
      const cursors = new Set<Json | undefined>();
      let cursor: Json | undefined;
      try {
        while (!cursors.has(cursor) && cursors.size < MOST_PAGES) {
          cursors.add(cursor);
          const page = await client.send({ method, params: { cursor } });
          pages.push(page[key] ?? []);
          cursor = page.nextCursor || undefined;
        }
      } catch (error) {
        if (isServersWord(error) && error.code === ProtocolErrorCode.MethodNotFound) return [];
        const message = `The MCP server "${this.id}" did not list its ${kind}: ${(error as Error).message}`;
        if (this.patron.onChanged) this.#complainOnce(message);
        throw new Error(message, { cause: error });
      }
      return keep(pages.flat());
    };
    return new Listing(
      () => this.#readAnew(read),
      () => this.patron.onChanged?.(kind),
    );
  }

  /** A restarted HTTP server has forgotten the connection, and servers differ in how they say so. */
  async #readAnew<Item>(read: () => Promise<Item[]>): Promise<Item[]> {
    const before = this.ready;
    try {
      return await read();
    } catch (error) {
      if (!before || before.waiting > 0 || "command" in this.config.connection) throw error;
      await before.close();
      return read();
    }
  }

  /** A tool that cannot be mended is left out alone. */
  #toOffers(items: unknown[]): Offer[] {
    const offers = new Map<string, Offer>();
    const reserved: string[] = Object.values(READS);
    for (const item of items) {
      const given = isJsonObject(item) ? item : {};
      if (!offersTool(this.config, String(given.name))) continue;
      try {
        const tool = mendTool(given);
        const name = this.prefix + tool?.name;
        // In a policy, a name with `*` would stand for other tools too.
        if (
          !tool?.name ||
          reserved.includes(tool.name) ||
          name.includes("*") ||
          !Label.safeParse(name).success
        ) {
          throw new Error("a policy cannot name it");
        }
        if (!offers.has(name)) offers.set(name, { name, tool, digest: digestArgs(definitionOf(tool)) });
      } catch (error) {
        const tool = JSON.stringify(given.name ?? "").slice(0, 100);
        this.#complainOnce(
          `The tool ${tool} of the MCP server "${this.id}" is left out: ${(error as Error).message}.`,
        );
      }
    }
    return [...offers.values()];
  }

  /** By the name that the model and the policy use. */
  async offers({ fresh = false } = {}): Promise<Map<string, Offer>> {
    return new Map((await this.tools.current({ fresh })).map((offer) => [offer.name, offer]));
  }

  async has(capability: "resources" | "prompts"): Promise<boolean> {
    return Boolean((await this.client()).getServerCapabilities()?.[capability]);
  }

  /** Does not wait for a server that has yet to answer. */
  async close(): Promise<void> {
    this.#isClosed = true;
    await this.#transport?.close().catch(() => {});
  }
}
