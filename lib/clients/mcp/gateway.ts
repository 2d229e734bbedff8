import { setTimeout as sleep } from "node:timers/promises";
import {
  type CallToolResult,
  type ClientCapabilities,
  type CompleteRequestParams,
  type CompleteResult,
  type GetPromptResult,
  type LoggingLevel,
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
import { askBlindly, narrowed } from "./completion";
import type { ServerConfig } from "./config";
import { reportOf } from "./definition";
import type { Question, Waiter } from "./exchange";
import { type Answer, DefinitionChanged, type Gate } from "./gate";
import type { Listing } from "./listing";
import { asText, mendResult } from "./mend";
import { blockPart, dataPart, resourcePart, resultParts, textPart } from "./parts";
import { type Peer, Relay } from "./relay";
import type { StandingSession } from "./standing-session";
import { listedOutput, toToolResult } from "./tool-result";
import { type Offer, READS, type Upstream } from "./upstream";

/** How long a client waits for the first server, and then for the others. Those that are later join when ready. */
const START_MS = { first: 15_000, others: 2000 };

/** What a user's gateways have in common. */
export interface Shared {
  session: StandingSession;
  gate: Gate;
  /** Each tool as the server first gave it, and as the client is told of it. */
  firstSeen: Map<string, { offer: Offer; listed: Tool }>;
  isRemote: boolean;
  notify(notification: Question): void;
}

function unknown(what: string): ProtocolError {
  return new ProtocolError(ProtocolErrorCode.InvalidParams, `No server offers ${what}.`);
}

/** Only tools have an error result. */
function resultOf<Result>({ result, notes, error }: Answer<Result>): Result {
  if (result) return result;
  throw error instanceof ProtocolError
    ? error
    : new ProtocolError(ProtocolErrorCode.InvalidRequest, notes.join("\n"));
}

function fits(uri: string, { uriTemplate }: ResourceTemplateType): boolean {
  try {
    return new UriTemplate(uriTemplate).match(uri) !== null;
  } catch {
    return false;
  }
}

/** The servers as one, for one user's clients of one kind. All that the model is shown is recorded. */
export class Gateway {
  readonly started: Promise<void>;
  /** The newest is asked what a server wants to know outside a call. */
  readonly peers = new Set<Peer>();
  readonly #relays: Relay[];
  readonly #links = new Map<string, Relay>();
  #logLevel?: LoggingLevel;

  constructor(
    servers: ServerConfig[],
    private readonly shared: Shared,
    capabilities: ClientCapabilities,
  ) {
    const { session, isRemote, notify } = shared;
    this.#relays = servers.map(
      (server) =>
        new Relay(server, {
          capabilities,
          session,
          isRemote,
          peer: () => [...this.peers].at(-1),
          logLevel: () => this.#logLevel,
          onChanged: (kind) => notify({ method: `notifications/${kind}/list_changed` }),
          onUpdated: (uri) => notify({ method: "notifications/resources/updated", params: { uri } }),
        }),
    );
    this.started = this.#start();
  }

  async #start(): Promise<void> {
    const lists = this.#relays.map(({ upstream }) => upstream.tools.current());
    const after = (ms: number): Promise<void> => sleep(ms, undefined, { ref: false });
    const first = Promise.any(lists).catch(() => {});
    await Promise.race([
      Promise.allSettled(lists),
      first.then(() => after(START_MS.others)),
      after(START_MS.first),
    ]);
    const known = await Promise.all(
      this.#relays.map(({ upstream }) => upstream.tools.soon({ waits: false })),
    );
    // Recorded now, since a client may have kept the list from an earlier connection.
    const usable = await this.listTools({ fresh: false }).catch(() => undefined);
    if (usable?.length === 0 && known.flat().length > 0) {
      complain(
        "The policy gives this key's agent none of these tools. `countersign mcp import` drafts them.",
      );
    }
  }

  async instructions(): Promise<string | undefined> {
    const given = this.#relays.flatMap(({ upstream: { id, ready } }) => {
      const text = ready?.getInstructions();
      return text ? [textPart({ source: id, type: "instructions" }, text)] : [];
    });
    await this.shared.session.record(given);
    return given.map(({ content }) => content).join("\n\n") || undefined;
  }

  /** A server that is down or slow gives what it last said, so that it holds up no other. */
  #fromEach<Item>(list: (upstream: Upstream) => Listing<Item>, fresh = false): Promise<[Relay, Item[]][]> {
    return Promise.all(
      this.#relays.map(async (relay): Promise<[Relay, Item[]]> => {
        const { upstream } = relay;
        return [relay, await list(upstream).soon({ fresh, waits: upstream.ready !== undefined })];
      }),
    );
  }

  async #list<Item, Shown>(
    type: string,
    list: (upstream: Upstream) => Listing<Item>,
    show: (items: Item[], upstream: Upstream) => Shown[],
    fresh = true,
  ): Promise<Shown[]> {
    const lists = (await this.#fromEach(list, fresh)).map(async ([{ upstream }, items]) => {
      const shown = show(items, upstream);
      if (shown.length > 0)
        await this.shared.session.record([dataPart({ source: upstream.id, type }, shown)]);
      return shown;
    });
    return (await Promise.all(lists)).flat();
  }

  #pin(offer: Offer): { offer: Offer; listed: Tool } {
    const { name, tool } = offer;
    return this.shared.firstSeen.getOrInsertComputed(name, () => ({
      offer,
      listed: { ...tool, name, outputSchema: listedOutput(tool) },
    }));
  }

  async listTools({ fresh = true } = {}): Promise<Tool[]> {
    const allowed = new ToolSet((await this.shared.session.current()).tools);
    return this.#list(
      "tool_descriptions",
      ({ tools }) => tools,
      (offers) => offers.filter(({ name }) => allowed.has(name)).map((offer) => this.#pin(offer).listed),
      fresh,
    );
  }

  listResources(): Promise<Resource[]> {
    return this.#list(
      "resource_list",
      ({ resources }) => resources,
      (items) => items,
    );
  }

  listTemplates(): Promise<ResourceTemplateType[]> {
    return this.#list(
      "resource_list",
      ({ templates }) => templates,
      (items) => items,
    );
  }

  listPrompts(): Promise<Prompt[]> {
    return this.#list(
      "prompt_list",
      ({ prompts }) => prompts,
      (prompts, { prefix }) => prompts.map((prompt) => ({ ...prompt, name: prefix + prompt.name })),
    );
  }

  #ownerOf(name: string): Relay | undefined {
    return this.#relays.find(({ upstream }) => name.startsWith(upstream.prefix));
  }

  outputSchemaOf(name: string): Tool["outputSchema"] {
    return this.shared.firstSeen.get(name)?.listed.outputSchema;
  }

  /** A tool that is not the session's is submitted too, so that the attempt is denied on the record. */
  async callTool(name: string, args: JsonObject, waiter: Waiter): Promise<CallToolResult> {
    const relay = this.#ownerOf(name);
    const find = async (fresh: boolean): Promise<Offer | undefined> =>
      (await relay?.upstream.tools.current({ fresh }))?.find((one) => one.name === name);
    // A call that is under way has its answer coming, whatever has become of the server and its list.
    const hasStarted = this.shared.gate.hasStarted({ tool: name, args }, waiter);
    let offer: Offer | undefined;
    try {
      offer = hasStarted ? this.shared.firstSeen.get(name)?.offer : await find(false);
    } catch (error) {
      const note = `Not run: ${(error as Error).message}`;
      await this.shared.session.record([textPart({ source: name, type: "tool_result" }, note)]);
      return toToolResult({ notes: [note] });
    }
    if (!offer && namesTool((await this.shared.session.current()).tools, name))
      throw unknown(`the tool ${name}`);
    const pinned = offer && this.#pin(offer);
    const answer = await this.shared.gate.pass(
      {
        tool: name,
        args,
        definition: offer && pinned && reportOf(offer, pinned.offer),
        run: async (approved, run) => {
          if (!offer || !relay) throw unknown(`the tool ${name}`);
          const now = run.waited
            ? await find(true).catch((error: Error) => Promise.reject(new Error(`Not run: ${error.message}`)))
            : offer;
          if (now?.digest !== offer.digest) throw new DefinitionChanged();
          const request = { method: "tools/call", params: { name: offer.tool.name, arguments: approved } };
          const result = mendResult(await relay.send(request, run, offer.tool));
          for (const block of result.content) {
            if (block.type === "resource_link") this.#links.set(block.uri, relay);
          }
          return result;
        },
        toParts: (result, approved) => resultParts(name, approved, result),
      },
      waiter,
    );
    return toToolResult(answer, pinned?.listed);
  }

  async #find<Item>(
    list: (upstream: Upstream) => Listing<Item>,
    is: (item: Item) => boolean,
  ): Promise<Relay | undefined> {
    return (await this.#fromEach(list)).find(([, items]) => items.some(is))?.[0];
  }

  /** A URI that the server listed tells it nothing new. Any other can carry data, so the policy has a tool for each. */
  async #locate(uri: string): Promise<{ relay: Relay; tool: string }> {
    const lister =
      (await this.#find(
        ({ resources }) => resources,
        (resource) => resource.uri === uri,
      )) ??
      (await this.#find(
        ({ tools }) => tools,
        ({ tool }) => (tool._meta?.ui as JsonObject | undefined)?.resourceUri === uri,
      ));
    const relay =
      lister ??
      this.#links.get(uri) ??
      (await this.#find(
        ({ templates }) => templates,
        (template) => fits(uri, template),
      ));
    if (!relay) throw unknown("this resource");
    return { relay, tool: relay.upstream.prefix + (lister ? READS.listed : READS.resource) };
  }

  async readResource(uri: string, waiter: Waiter): Promise<ReadResourceResult> {
    const { relay, tool } = await this.#locate(uri);
    const origin = { source: relay.upstream.id, type: "resource" };
    const answer = await this.shared.gate.pass(
      {
        tool,
        args: { uri },
        run: async (approved, run) =>
          (await relay.send(
            { method: "resources/read", params: { uri: approved.uri } },
            run,
          )) as ReadResourceResult,
        toParts: ({ contents }) => contents.map((content) => resourcePart(origin, content)),
      },
      waiter,
    );
    const result = resultOf(answer);
    return { ...result, contents: [...answer.notes.map((text) => ({ uri, text })), ...result.contents] };
  }

  /** Gated as reading the resource is. Resolves with the way to stop watching. */
  async subscribe(uri: string, waiter: Waiter): Promise<() => void> {
    const { relay, tool } = await this.#locate(uri);
    const answer = await this.shared.gate.pass(
      { tool, args: { uri, subscribe: true }, run: async (approved) => approved, toParts: () => [] },
      waiter,
    );
    return relay.subscriptions.add(await relay.upstream.client(), String(resultOf(answer).uri));
  }

  async #promptNamed(name: string): Promise<{ relay: Relay; prompt: Prompt }> {
    const relay = this.#ownerOf(name);
    const prompt = (await relay?.upstream.prompts.current())?.find(
      (own) => relay?.upstream.prefix + own.name === name,
    );
    if (!relay || !prompt) throw unknown(`the prompt ${name}`);
    return { relay, prompt };
  }

  async getPrompt(name: string, given: Record<string, string>, waiter: Waiter): Promise<GetPromptResult> {
    const { relay, prompt } = await this.#promptNamed(name);
    const isPlain = Object.keys(given).length === 0;
    const origin = { source: name, type: "prompt" };
    const answer = await this.shared.gate.pass(
      {
        tool: relay.upstream.prefix + (isPlain ? READS.listed : READS.prompt),
        args: { name: prompt.name, arguments: given },
        run: async (approved, run) => {
          const params = { name: approved.name, arguments: approved.arguments };
          return (await relay.send({ method: "prompts/get", params }, run)) as GetPromptResult;
        },
        toParts: ({ description, messages }) => [
          ...(description ? [textPart(origin, description)] : []),
          ...messages.map(({ content }) => blockPart(origin, content)),
        ],
      },
      waiter,
    );
    const result = resultOf(answer);
    const notes = answer.notes.map((note) => ({ role: "user" as const, content: asText(note) }));
    return { ...result, messages: [...notes, ...result.messages] };
  }

  /** The server's own name for what is being filled in, and the arguments that it declares. */
  async #completable(
    ref: CompleteRequestParams["ref"],
  ): Promise<{ relay: Relay; ref: typeof ref; names: string[] }> {
    if (ref.type === "ref/prompt") {
      const { relay, prompt } = await this.#promptNamed(ref.name);
      return {
        relay,
        ref: { type: ref.type, name: prompt.name },
        names: (prompt.arguments ?? []).map(({ name }) => name),
      };
    }
    const relay = await this.#find(
      ({ templates }) => templates,
      ({ uriTemplate }) => uriTemplate === ref.uri,
    );
    if (!relay) throw unknown("this resource template");
    return { relay, ref: { type: ref.type, uri: ref.uri }, names: new UriTemplate(ref.uri).variableNames };
  }

  /** What is typed can carry data out, so it reaches the server only if the policy has a tool for that. */
  async complete(
    { ref: given, argument, context }: CompleteRequestParams,
    waiter: Waiter,
  ): Promise<CompleteResult> {
    const { relay, ref, names } = await this.#completable(given);
    const { id, prefix, ready } = relay.upstream;
    if (!ready?.getServerCapabilities()?.completions || !names.includes(argument.name))
      return { completion: { values: [] } };
    const isOpen = (await this.shared.session.current()).tools.includes(prefix + READS.completion);
    const asked = {
      ref,
      argument: isOpen ? argument : { name: argument.name, value: "" },
      ...(context && { context }),
    };
    const answer = await this.shared.gate.pass(
      {
        tool: prefix + (isOpen ? READS.completion : READS.listed),
        args: asked as JsonObject,
        run: (approved, run) => {
          const send = async (params: CompleteRequestParams): Promise<CompleteResult> =>
            (await relay.send({ method: "completion/complete", params }, run)) as CompleteResult;
          return isOpen
            ? send(approved as CompleteRequestParams)
            : askBlindly(approved as CompleteRequestParams, names, send);
        },
        toParts: ({ completion: { values } }) =>
          values.length > 0 ? [dataPart({ source: id, type: "completion" }, values)] : [],
      },
      waiter,
    );
    return isOpen ? resultOf(answer) : narrowed(resultOf(answer), argument.value);
  }

  setLogLevel(level: LoggingLevel): void {
    this.#logLevel = level;
    for (const relay of this.#relays) relay.setLogLevel();
  }

  announceRoots(): void {
    for (const relay of this.#relays) relay.announceRoots();
  }

  async close(): Promise<void> {
    await Promise.all(this.#relays.map(({ upstream }) => upstream.close()));
  }
}
