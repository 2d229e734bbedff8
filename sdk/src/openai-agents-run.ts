import type { AgentInputItem, ModelRequest } from "@openai/agents";
import { type Message, type Piece, toolPiece, unvouched } from "./history.js";
import { asOutsideText, itemReader } from "./openai-agents-items.js";
import type { ThreadOptions } from "./pausing.js";

/** What the model had read when it made a call. */
export interface Step {
  messages: Message[];
  found: Piece[];
  /** Set if the call comes from a stored run, and not from a model in this one. */
  isResumed?: boolean;
}

/** The tool call that starts a run within a run. */
export interface Caller {
  step: Step;
  callId?: string;
  /** Only `asTool` hands an inner run's interruptions on. */
  isAgentTool?: boolean;
}

const STORED_CONVERSATION = toolPiece("conversation", "(earlier messages, which only the provider holds)");
const STORED_PROMPT = toolPiece("system prompt", "(a prompt that only the provider holds)");

/** Follows what the models of one run are shown, since the SDK tells a tool none of it. */
export class GuardedRun {
  readonly suspends: boolean;
  /** Tells apart equal calls of inner runs, which the outer history does not show. */
  readonly attempt: number;
  /** The next request's input before the application's `callModelInputFilter` changed it. */
  unfiltered: AgentInputItem[] | undefined;
  latest: Step = { messages: [], found: [] };
  readonly #steps = new Map<string, Step>();
  readonly #read = itemReader(this);
  readonly #caller: Caller | undefined;
  readonly #outer: GuardedRun | undefined;
  #halted: { error: unknown } | undefined;
  #items: AgentInputItem[] = [];
  #unseen: Piece[] = [];

  constructor(
    readonly options: ThreadOptions,
    outer?: GuardedRun,
    caller: Caller | undefined = outer && { step: outer.latest },
  ) {
    this.#caller = caller;
    this.#outer = outer;
    this.suspends = outer ? outer.suspends && !!caller?.isAgentTool : options.whenPending === "interrupt";
    this.attempt = this.#callsOfTurn().findLastIndex(({ id }) => id === caller?.callId) + 1;
  }

  /** Starts from the run's input, or from the history of a stored run. */
  begin(items: AgentInputItem[], isResumed: boolean): void {
    if (isResumed) this.#items = items;
    this.#keep(items, isResumed ? items : [], [], isResumed);
  }

  /** Call this as a request leaves, and what it returns with the model's answer. */
  watch(request: ModelRequest): (output: AgentInputItem[]) => void {
    const { input, prompt, systemInstructions, conversationId, previousResponseId } = request;
    if (prompt && !this.options.unguarded?.includes("prompt")) {
      throw new Error(
        'A stored prompt can bring hosted tools, which cannot be guarded. Accept that with unguarded: ["prompt"].',
      );
    }
    const sent = asItems(input);
    const own = this.unfiltered ?? sent;
    // A provider that keeps the conversation is sent only what is new.
    const isPartial = Boolean(conversationId ?? previousResponseId);
    if (isPartial && this.#items.length === 0) this.#unseen = [STORED_CONVERSATION];
    const shown = isPartial ? [...this.#items, ...own] : own;
    const found = [
      ...this.#unseen,
      ...(prompt ? [STORED_PROMPT, toolPiece("system prompt", prompt)] : []),
      ...unvouched(systemInstructions, this.options.system),
      ...(own === sent ? [] : addedByFilter(own, sent)),
    ];
    return (output) => {
      this.#items = [...shown, ...output];
      this.#keep(this.#items, output, found, false);
    };
  }

  stepOf(callId: string | undefined): Step {
    const step = this.#steps.get(callId ?? "");
    if (step) return step;
    throw new Error("A guarded tool runs only for a call that a model made in the same guarded run.");
  }

  /** Ends the run so that its stored state can be tried again. `asTool` would only tell its own model of the error. */
  halt(error: unknown): never {
    this.#halted = { error };
    if (this.#caller?.isAgentTool) this.#outer?.halt(error);
    throw error;
  }

  throwIfHalted(): void {
    if (this.#halted) throw this.#halted.error;
  }

  #callsOfTurn(): NonNullable<Message["calls"]> {
    const messages = this.#caller?.step.messages ?? [];
    const turn = messages.slice(messages.findLastIndex(({ role }) => role === "user") + 1);
    return turn.flatMap(({ calls = [] }) => calls);
  }

  #keep(items: AgentInputItem[], output: AgentInputItem[], found: Piece[], isResumed: boolean): void {
    const outer = this.#caller?.step;
    const own = this.#read(items);
    this.latest = {
      messages: outer ? [...outer.messages, ...own.map((message) => this.#asInner(message))] : own,
      found: [...(outer?.found ?? []), ...found],
      isResumed,
    };
    for (const item of output) if (item.type === "function_call") this.#steps.set(item.callId, this.latest);
  }

  /** An inner run's "user" is the outer model, or code that may quote anyone. */
  #asInner(message: Message): Message {
    const original = this.#caller?.step.messages[0]?.original ?? message.original;
    if (message.role !== "user") return { ...message, original };
    const args = this.#callsOfTurn()[this.attempt - 1]?.args;
    const isModelsOwn = Object.values(args ?? {}).includes(message.text);
    const pieces = isModelsOwn ? message.pieces : asOutsideText(message, "agent input");
    return { role: "system", pieces, original };
  }
}

export function asItems(input: string | AgentInputItem[]): AgentInputItem[] {
  return typeof input === "string" ? [{ role: "user", content: input }] : input;
}

function addedByFilter(before: AgentInputItem[], after: AgentInputItem[]): Piece[] {
  const known = new Set(before.map((item) => JSON.stringify(item)));
  const added = after.filter((item) => !known.has(JSON.stringify(item)));
  return itemReader(added)(added).flatMap((message) => asOutsideText(message, "input filter"));
}
