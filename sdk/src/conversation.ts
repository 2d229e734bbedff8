import { randomUUID } from "node:crypto";
import {
  digest,
  type Message,
  markInId,
  markOf,
  outsidePieces,
  type Piece,
  partOf,
  refusalPart,
  type System,
  systemParts,
  toolPiece,
  turnsToOpen,
  turnWithoutUser,
} from "./history.js";
import {
  type Call,
  Countersign,
  type CountersignError,
  type JsonObject,
  type Loaders,
  NotApproved,
  type PartInput,
  type Principal,
  type Session,
} from "./index.js";

/** One tool's `facts` and `resource`, as for `guard`. They are methods, so that each may narrow its arguments. */
export interface ToolLoaders<Args> {
  facts(args: Args, principal: Principal): ReturnType<Required<Loaders>["facts"]>;
  resource(args: Args, principal: Principal): ReturnType<Required<Loaders>["resource"]>;
}

// biome-ignore lint/suspicious/noExplicitAny: each tool has arguments of its own
type AnyArgs = any;

export interface AdapterOptions {
  /** By default, a client for `COUNTERSIGN_URL` and `COUNTERSIGN_KEY`. */
  countersign?: Countersign;
  /** `external` if the user messages are a stranger's words, which then vouch for nothing. */
  trigger?: "user" | "schedule" | "external";
  /** The system prompt, which you vouch for. Any other that an adapter finds is recorded as untrusted. */
  system?: System;
  /** By tool: loads the state that a call depends on, before it is submitted and again just before it runs. */
  facts?: Record<string, ToolLoaders<AnyArgs>["facts"] | undefined>;
  /** By tool: loads the record for the policy's resource rule, just before the call runs. */
  resource?: Record<string, ToolLoaders<AnyArgs>["resource"] | undefined>;
  /** Tools that run without the gate. */
  unguarded?: readonly string[];
  /** Told of each call that waits for a person, with its `review_url`. */
  onPending?: (call: Call) => void;
}

export interface ToolUse<Result> {
  principal: Principal;
  thread: string | undefined;
  messages: Message[];
  /** Outside text that the model was given beside `messages`. */
  found?: Piece[];
  toolCall: { id: string | undefined; name: string; args: unknown };
  /** Above 0 for a deliberate new start of the same tool call. */
  attempt?: number;
  signal: AbortSignal | undefined;
  waitMs?: number;
  /** `note` is set after an edit, and is for the model. Whatever the tool hands back must be cut to `fields`. */
  execute: (
    args: Record<string, unknown>,
    note: string | undefined,
    fields: string[] | undefined,
  ) => Promise<Result>;
  toPieces: (result: Result) => Piece[];
  /** Whether the tool returned an error in place of throwing it. */
  isError: (result: Result) => boolean;
}

interface Thread {
  turnId: string;
  session: Promise<Session>;
  /** The marks of the pieces that need no sending. */
  known: Set<string>;
}

const CACHED_THREADS = 1000;
const threadsByClient = new WeakMap<Countersign, Map<string, Thread>>();
const unnamedThreads = new WeakMap<object, string>();
let defaultClient: Countersign | undefined;

/** A function under a wrong name would never be called, and its tool would run without the check. */
export function assertLoadersAreUsed(options: AdapterOptions, tools?: readonly string[]): void {
  for (const kind of ["facts", "resource"] as const) {
    const stray = Object.keys(options[kind] ?? {}).find(
      (name) => options.unguarded?.includes(name) || tools?.includes(name) === false,
    );
    if (stray) throw new Error(`\`${kind}\` names "${stray}", which is not one of the guarded tools.`);
  }
}

function loadersFor(options: AdapterOptions, tool: string, principal: Principal): Loaders {
  const [facts, resource] = [options.facts, options.resource].map((byTool) =>
    byTool && Object.hasOwn(byTool, tool) ? byTool[tool] : undefined,
  );
  return {
    facts: facts && ((args) => facts(args, principal) as object),
    resource: resource && ((args) => resource(args, principal)),
  };
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** What the model is told when the gate stopped its call. */
export function refusalForModel(error: CountersignError): string {
  if (error instanceof NotApproved) return error.forModel;
  // A missing key or a server that is away is the developer's to fix, and only the model would hear of it.
  process.emitWarning(error.message, "Countersign");
  return `The tool was not run. ${error.message}`;
}

function threadName({ thread, messages }: Pick<ToolUse<unknown>, "thread" | "messages">): string {
  if (thread) return thread;
  const anchor = (messages.findLast(({ role }) => role === "user") ?? messages[0])?.original ?? {};
  const name = unnamedThreads.get(anchor) ?? randomUUID();
  unnamedThreads.set(anchor, name);
  return name;
}

/** The thread's session, at the turn of the newest user message. Parallel calls share one opening. */
function joinThread<Result>(options: AdapterOptions, use: ToolUse<Result>): Thread {
  if (!options.countersign) defaultClient ??= new Countersign();
  const client = (options.countersign ?? defaultClient) as Countersign;
  const threads = threadsByClient.get(client) ?? new Map<string, Thread>();
  threadsByClient.set(client, threads);

  const { principal } = use;
  const external_id = threadName(use);
  const turns = turnsToOpen(use.messages).map((turn) => ({ ...turn, trigger: options.trigger }));
  const [first = turnWithoutUser(use.messages), ...later] = turns;
  const turnId = (later.at(-1) ?? first).intent_id;
  const name = digest(principal, external_id);
  const before = threads.get(name);
  if (before?.turnId === turnId) return before;

  // Opened anew for each turn, since the last turn's session may have ended.
  const open = async (): Promise<Session> => {
    const previous = await before?.session.catch(() => undefined);
    const session = await client.openSession({ principal, external_id, ...first });
    for (const turn of later) await session.openTurn(turn);
    if (!before || previous?.id !== session.id) return session;
    thread.known = before.known;
    return previous;
  };
  const thread: Thread = { turnId, session: open(), known: new Set() };
  thread.session.catch(() => threads.get(name) === thread && threads.delete(name));
  threads.delete(name);
  threads.set(name, thread);
  if (threads.size > CACHED_THREADS) threads.delete(threads.keys().next().value as string);
  return thread;
}

/**
 * Adds what the session lacks of the history, as untrusted. A result that another process recorded is not lacking:
 * a second copy would end a clean session.
 */
async function recordHistory(
  session: Session,
  { known }: Thread,
  system: System,
  pieces: Piece[],
): Promise<void> {
  const unknown = pieces
    .map((piece) => ({ piece, mark: markOf(piece) }))
    .filter(({ mark }) => !known.has(mark));
  if (unknown.length > 0) for (const id of await session.storedPartIds()) known.add(markInId(id));
  // Marked and queued in one go, so that no parallel call finds a piece known and overtakes it.
  const lacking = unknown.filter(({ mark }) => !known.has(mark) && known.add(mark));
  session.addParts([
    ...systemParts(system),
    ...lacking.map(({ piece, mark }) => partOf(piece, "history", mark)),
  ]);
}

/** Submits a model's tool call with the history's provenance, and runs it once if it is approved. */
export async function runToolUse<Result>(options: AdapterOptions, use: ToolUse<Result>): Promise<Result> {
  const { toolCall, messages } = use;
  const thread = joinThread(options, use);
  const session = await thread.session;
  const { system } = options;
  await recordHistory(session, thread, system, [...(use.found ?? []), ...outsidePieces(messages, system)]);

  // Models reuse call ids, between turns and between the steps of one.
  const turnStart = messages.findLastIndex(({ role }) => role === "user");
  const step = messages.slice(turnStart + 1).filter(({ role }) => role === "assistant").length;
  let callId = "";
  let isRefused = false;
  try {
    return await session.run(
      {
        tool: toolCall.name,
        args: toolCall.args as JsonObject,
        ...loadersFor(options, toolCall.name, use.principal),
        key: digest(thread.turnId, step, toolCall.id, toolCall.name, toolCall.args, use.attempt ?? 0),
        signal: use.signal,
        waitMs: use.waitMs,
        onPending: options.onPending,
        applyFields: (result: Result): Result => result,
        toParts: (result: Result): PartInput[] =>
          use.toPieces(result).map((piece, index) => {
            const mark = markOf(piece);
            thread.known.add(mark);
            return {
              ...partOf(piece, `result-${callId}-${index}`, mark),
              authority: "tool_output",
              // Even a tool with trusted output quotes other systems in its errors.
              call_id: use.isError(result) ? undefined : callId,
            };
          }),
      },
      (args: JsonObject, context): Promise<Result> => {
        callId = context.callId;
        if (!context.edited) return use.execute(args, undefined, context.fields);
        const note = `A reviewer edited this call. It ran with these arguments: ${JSON.stringify(args)}`;
        return use.execute(args, note, context.fields);
      },
    );
  } catch (error) {
    // A tool that has started can throw the refusal of some other call.
    if (error instanceof NotApproved && !callId) {
      const mark = markOf(toolPiece(toolCall.name, error.forModel));
      thread.known.add(mark);
      session.addParts([refusalPart(mark)]);
      isRefused = true;
    }
    throw error;
  } finally {
    // Another process may take the next step. What fails here stays queued, and warns when it fails again.
    if (callId || isRefused) await session.flush().catch(() => {});
  }
}
