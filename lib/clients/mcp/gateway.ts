import {
  type CallToolResult,
  type GetPromptResult,
  type Prompt,
  ProtocolError,
  ProtocolErrorCode,
  type ReadResourceResult,
  type Resource,
  type ResourceTemplateType,
  type Tool,
  UriTemplate,
} from "@modelcontextprotocol/server";
import { namesTool, ToolSet } from "@/lib/core/policy/tool-patterns";
import type { JsonObject } from "@/lib/core/schema/common";
import { complain } from "@/lib/shared/terminal";
import type { ServerConfig } from "./config";
import { type Answer, DefinitionChanged, Gate } from "./gate";
import { blockPart, dataPart, repeatsText, resourcePart, resultParts, textPart } from "./parts";
import type { Waiter } from "./shared-calls";
import { type SessionTerms, StandingSession } from "./standing-session";
import { type Offer, READS, Upstream } from "./upstream";

const LONGEST_RUN = { timeout: 60 * 60_000 };

function unknown(what: string): ProtocolError {
  return new ProtocolError(ProtocolErrorCode.InvalidParams, `No server offers ${what}.`);
}

function asText(text: string): { type: "text"; text: string } {
  return { type: "text", text };
}

function toToolResult({ result, notes }: Answer<CallToolResult>): CallToolResult {
  if (!result) return { isError: true, content: notes.map(asText) };
  const { content, structuredContent, isError } = result;
  if (notes.length === 0) return { content, structuredContent, isError };
  // Some clients show the model only the structured result, which has no room for a note.
  const rest = repeatsText(result) ? [] : [asText(JSON.stringify(structuredContent))];
  return { content: [...notes.map(asText), ...content, ...rest], isError };
}

/** Resources and prompts have no error result. */
function resultOf<Result>({ result, notes }: Answer<Result>): Result {
  if (!result) throw new ProtocolError(ProtocolErrorCode.InvalidRequest, notes.join("\n"));
  return result;
}

/** One user's view of the servers: their session, their connections, and all that their model was shown. */
export class Gateway {
  onToolsChanged: () => void = () => {};
  readonly #upstreams: Upstream[];
  readonly #session: StandingSession;
  readonly #gate: Gate;
  readonly #firstSeen = new Map<string, Offer>();
  readonly #links = new Map<string, Upstream>();
  #instructions = "";

  constructor(servers: ServerConfig[], terms: SessionTerms) {
    this.#upstreams = servers.map(
      (server) => new Upstream(server, () => this.onToolsChanged(), terms.principal),
    );
    this.#session = new StandingSession(terms);
    this.#gate = new Gate(this.#session);
  }

  get instructions(): string | undefined {
    return this.#instructions || undefined;
  }

  /** Fails if Countersign or every server does. */
  async start(): Promise<void> {
    await this.#session.current();
    const said = await this.#fromEach(async (upstream) => [
      { source: upstream.id, text: (await upstream.client()).getInstructions() ?? "" },
    ]);
    if (said.length === 0) throw new Error("None of the MCP servers could be reached.");
    const given = said.filter(({ text }) => text);
    await this.#session.record(
      given.map(({ source, text }) => textPart({ source, type: "instructions" }, text)),
    );
    this.#instructions = given.map(({ text }) => text).join("\n\n");
    await this.listTools();
  }

  /** One server's failure leaves the others usable. */
  async #fromEach<Item>(list: (upstream: Upstream) => Promise<Item[]>): Promise<Item[]> {
    const lists = this.#upstreams.map((upstream) =>
      list(upstream).catch((error: Error) => {
        complain(`${upstream.id}: ${error.message}`);
        return [];
      }),
    );
    return (await Promise.all(lists)).flat();
  }

  #list<Item>(type: string, list: (upstream: Upstream) => Promise<Item[]>): Promise<Item[]> {
    return this.#fromEach(async (upstream) => {
      const items = await list(upstream);
      if (items.length > 0) await this.#session.record([dataPart({ source: upstream.id, type }, items)]);
      return items;
    });
  }

  #pin(name: string, offer: Offer): Offer {
    if (!this.#firstSeen.has(name)) this.#firstSeen.set(name, offer);
    return this.#firstSeen.get(name) ?? offer;
  }

  async listTools(): Promise<Tool[]> {
    const allowed = new ToolSet((await this.#session.current()).tools);
    return this.#list("tool_descriptions", async (upstream) =>
      [...(await upstream.offers({ fresh: true }))]
        .filter(([name]) => allowed.has(name))
        .map(([name, offer]) => {
          // No output schema: a client would refuse a result that carries a note, after the tool has run.
          const { title, description, inputSchema, annotations } = this.#pin(name, offer).tool;
          return { name, title, description, inputSchema, annotations };
        }),
    );
  }

  listResources(): Promise<Resource[]> {
    return this.#list("resource_list", (upstream) => upstream.resources());
  }

  listTemplates(): Promise<ResourceTemplateType[]> {
    return this.#list("resource_list", (upstream) => upstream.templates());
  }

  listPrompts(): Promise<Prompt[]> {
    return this.#list("prompt_list", async (upstream) =>
      (await upstream.prompts()).map((prompt) => ({ ...prompt, name: upstream.prefix + prompt.name })),
    );
  }

  #ownerOf(name: string): Upstream | undefined {
    return this.#upstreams.find(({ prefix }) => name.startsWith(prefix));
  }

  /** A tool that is not the session's is submitted too, so that the attempt is denied on the record. */
  async callTool(name: string, args: JsonObject, waiter: Waiter): Promise<CallToolResult> {
    const offer = (await this.#ownerOf(name)?.offers())?.get(name);
    if (!offer && namesTool((await this.#session.current()).tools, name)) throw unknown(`the tool ${name}`);
    const answer = await this.#gate.pass(
      {
        tool: name,
        args,
        definition: offer && {
          digest: offer.digest,
          changed: this.#pin(name, offer).digest !== offer.digest,
        },
        run: async (approved, waited) => {
          if (!offer) throw unknown(`the tool ${name}`);
          const { upstream, tool, digest } = offer;
          if (waited && (await upstream.offers({ fresh: true })).get(name)?.digest !== digest) {
            throw new DefinitionChanged();
          }
          const result = await (await upstream.client()).callTool(
            { name: tool.name, arguments: approved },
            { ...LONGEST_RUN, toolDefinition: tool },
          );
          for (const block of result.content) {
            if (block.type === "resource_link") this.#links.set(block.uri, upstream);
          }
          return result;
        },
        toParts: (result, approved) => resultParts(name, approved, result),
      },
      waiter,
    );
    return toToolResult(answer);
  }

  async #templateOwner(uri: string): Promise<Upstream | undefined> {
    const [owner] = await this.#fromEach(async (upstream) =>
      (await upstream.templates()).some(({ uriTemplate }) => new UriTemplate(uriTemplate).match(uri))
        ? [upstream]
        : [],
    );
    return owner;
  }

  /** A URI that the server listed tells it nothing new. Any other can carry data, so the policy has a tool for each. */
  async readResource(uri: string, waiter: Waiter): Promise<ReadResourceResult> {
    const [lister] = await this.#fromEach(async (upstream) =>
      (await upstream.resources()).some((resource) => resource.uri === uri) ? [upstream] : [],
    );
    const upstream = lister ?? this.#links.get(uri) ?? (await this.#templateOwner(uri));
    if (!upstream) throw unknown("this resource");
    const origin = { source: upstream.id, type: "resource" };
    const answer = await this.#gate.pass(
      {
        tool: upstream.prefix + (lister ? READS.listed : READS.resource),
        args: { uri },
        run: async (approved) =>
          (await upstream.client()).readResource({ uri: String(approved.uri) }, { cacheMode: "refresh" }),
        toParts: ({ contents }) => contents.map((content) => resourcePart(origin, content)),
      },
      waiter,
    );
    const { contents } = resultOf(answer);
    return { contents: [...answer.notes.map((text) => ({ uri, text })), ...contents] };
  }

  async getPrompt(name: string, given: Record<string, string>, waiter: Waiter): Promise<GetPromptResult> {
    const upstream = this.#ownerOf(name);
    const prompt = (await upstream?.prompts())?.find((own) => upstream?.prefix + own.name === name);
    if (!upstream || !prompt) throw unknown(`the prompt ${name}`);
    const isPlain = Object.keys(given).length === 0;
    const origin = { source: name, type: "prompt" };
    const answer = await this.#gate.pass(
      {
        tool: upstream.prefix + (isPlain ? READS.listed : READS.prompt),
        args: { name: prompt.name, arguments: given },
        run: async (approved) =>
          (await upstream.client()).getPrompt({
            name: String(approved.name),
            arguments: approved.arguments as Record<string, string>,
          }),
        toParts: ({ description, messages }) => [
          ...(description ? [textPart(origin, description)] : []),
          ...messages.map(({ content }) => blockPart(origin, content)),
        ],
      },
      waiter,
    );
    const { description, messages } = resultOf(answer);
    const notes = answer.notes.map((note) => ({ role: "user" as const, content: asText(note) }));
    return { description, messages: [...notes, ...messages] };
  }

  async close(): Promise<void> {
    await Promise.all([this.#session.flush(), ...this.#upstreams.map((upstream) => upstream.close())]);
  }
}
