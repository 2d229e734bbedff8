import {
  Client,
  type Prompt,
  type Resource,
  type ResourceTemplateType,
  type Tool,
} from "@modelcontextprotocol/client";
import { digestArgs } from "@/lib/core/json/digest";
import { type JsonObject, Label } from "@/lib/core/schema/common";
import { version } from "@/package.json";
import type { ServerConfig } from "./config";
import { transportFor } from "./transport";

/** Policy tools that stand for the requests that are not tool calls. */
export const READS = { listed: "listed/read", resource: "resources/read", prompt: "prompts/get" } as const;

/** A server need not announce a change, so its list is trusted for this long. */
const LIST_FRESH_MS = 5000;
const UNCACHED = { cacheMode: "refresh" } as const;

export interface Offer {
  upstream: Upstream;
  /** As the server gives it, under its own name. */
  tool: Tool;
  digest: string;
}

function digestOf({ title, description, inputSchema, outputSchema, annotations }: Tool): string {
  return digestArgs({ title, description, inputSchema, outputSchema, annotations } as JsonObject);
}

/** One MCP server. It is connected when first needed, and again after it has gone away. */
export class Upstream {
  readonly id: string;
  readonly prefix: string;
  #client?: Promise<Client>;
  #list?: { offers: Promise<Map<string, Offer>>; until: number };

  constructor(
    private readonly config: ServerConfig,
    private readonly onToolsChanged: () => void = () => {},
    private readonly principal?: string,
  ) {
    this.id = config.id;
    this.prefix = config.prefix;
  }

  client(): Promise<Client> {
    if (this.#client) return this.#client;
    const onChanged = (): void => {
      this.#list = undefined;
      this.onToolsChanged();
    };
    const client = new Client(
      { name: "countersign", version },
      {
        versionNegotiation: { mode: "auto" },
        // Fulfilling would repeat a call that was approved once.
        inputRequired: { autoFulfill: false },
        listChanged: { tools: { autoRefresh: false, debounceMs: 0, onChanged } },
      },
    );
    const forget = (): void => {
      if (this.#client === connected) this.#client = this.#list = undefined;
    };
    const connected: Promise<Client> = client.connect(transportFor(this.config, this.principal)).then(
      () => Object.assign(client, { onclose: forget }),
      async (error: Error) => {
        forget();
        await client.close();
        throw new Error(`Could not connect to the MCP server "${this.id}": ${error.message}`);
      },
    );
    this.#client = connected;
    return connected;
  }

  /** By the name that the model and the policy use. */
  offers({ fresh = false } = {}): Promise<Map<string, Offer>> {
    if (fresh || !this.#list || this.#list.until < Date.now()) {
      this.#list = { offers: this.#listTools(), until: Date.now() + LIST_FRESH_MS };
    }
    return this.#list.offers;
  }

  async #listTools(): Promise<Map<string, Offer>> {
    const client = await this.client();
    if (!client.getServerCapabilities()?.tools) return new Map();
    const { tools } = await client.listTools(undefined, UNCACHED).catch(async (error) => {
      // A restarted HTTP server has forgotten the connection, so the next request makes a new one.
      if ("url" in this.config.connection) await this.close();
      throw error;
    });
    const reserved: string[] = Object.values(READS);
    return new Map(
      tools
        .filter(({ name }) => !reserved.includes(name) && Label.safeParse(this.prefix + name).success)
        .map((tool) => [this.prefix + tool.name, { upstream: this, tool, digest: digestOf(tool) }]),
    );
  }

  async has(capability: "resources" | "prompts"): Promise<boolean> {
    return Boolean((await this.client()).getServerCapabilities()?.[capability]);
  }

  async resources(): Promise<Resource[]> {
    return (await this.has("resources")) ? (await (await this.client()).listResources()).resources : [];
  }

  async templates(): Promise<ResourceTemplateType[]> {
    if (!(await this.has("resources"))) return [];
    return (await (await this.client()).listResourceTemplates()).resourceTemplates;
  }

  async prompts(): Promise<Prompt[]> {
    return (await this.has("prompts")) ? (await (await this.client()).listPrompts()).prompts : [];
  }

  async close(): Promise<void> {
    const connected = this.#client;
    this.#client = this.#list = undefined;
    await connected?.then((client) => client.close()).catch(() => {});
  }
}
