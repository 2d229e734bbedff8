import { createHash, randomUUID } from "node:crypto";
import { unescape as percentDecoded } from "node:querystring";
import {
  type Call,
  Countersign,
  type CountersignError,
  NotApproved,
  type PartInput,
  type Principal,
  type Session,
} from "./index.js";

/** A part before it has an id and an authority. */
export type Piece = Pick<PartInput, "content" | "source" | "media_type" | "uri">;

/** A framework's message, reduced to what provenance needs. */
export interface Message {
  role: "system" | "user" | "assistant" | "tool";
  id?: string;
  /** What the user or the developer wrote. */
  text?: string;
  /** What came from elsewhere: tool results and attached files. */
  pieces: Piece[];
  /** The framework's own object, which tells apart runs that have no thread. */
  original: object;
}

export interface AdapterOptions {
  /** By default, a client for `COUNTERSIGN_URL` and `COUNTERSIGN_KEY`. */
  countersign?: Countersign;
  /** `external` if the user messages are a stranger's words, which then vouch for nothing. */
  trigger?: "user" | "schedule" | "external";
  /** Tools that run without the gate. */
  unguarded?: readonly string[];
  /** Told of each call that waits for a person, with its `review_url`. */
  onPending?: (call: Call) => void;
}

export interface ToolUse<Result> {
  principal: Principal;
  thread: string | undefined;
  system: string | undefined;
  messages: Message[];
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
}

interface Thread {
  turnId: string;
  session: Promise<Session>;
  /** The ids of history parts that need no sending. */
  known: Set<string>;
}

const CACHED_THREADS = 1000;
const REPLAYED_TURNS = 20;
const threadsByClient = new WeakMap<Countersign, Map<string, Thread>>();
const unnamedThreads = new WeakMap<object, string>();
let defaultClient: Countersign | undefined;

function digest(...values: unknown[]): string {
  return createHash("sha256").update(JSON.stringify(values)).digest("hex").slice(0, 32);
}

function pieceId({ content, media_type, source, uri }: Piece): string {
  return `history-${digest(source, content, media_type, uri)}`;
}

export function toolPiece(tool: string | undefined, value: unknown): Piece {
  const content = typeof value === "string" ? value : JSON.stringify(value ?? null);
  return { content, source: tool?.slice(0, 256) || "tool" };
}

/** A text file is sent as its text, and any other as a description. `data` is bytes, base64 or a URL. */
export function filePiece(data: unknown, mediaType = "application/octet-stream", name = "attachment"): Piece {
  const file = { source: name.slice(0, 256), media_type: mediaType.slice(0, 256) };
  const text = data instanceof URL ? data.href : data;
  if (typeof text === "string" && /^(?!data:)[a-z][a-z\d+.-]*:/i.test(text)) {
    return { ...file, content: text, uri: text.slice(0, 8192) };
  }
  const bytes =
    typeof text === "string" ? decodeInline(text) : Buffer.from((text ?? []) as ArrayLike<number>);
  if (/^text\/|[/+](json|xml|yaml)\b/i.test(mediaType)) {
    return { source: file.source, content: bytes.toString() };
  }
  return { ...file, content: `${file.source} (${file.media_type}, ${bytes.length} bytes)` };
}

function decodeInline(text: string): Buffer {
  const header = /^data:[^,]*,/i.exec(text)?.[0] ?? "";
  const body = text.slice(header.length);
  return header && !/;base64,$/i.test(header)
    ? Buffer.from(percentDecoded(body))
    : Buffer.from(body, "base64");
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

/** The newest user message, after those that came since the last tool result and so have no turn yet. */
function turnsToOpen(messages: Message[]): { intent: string; intent_id: string }[] {
  const newest = messages.findLastIndex(({ role }) => role === "user");
  const lastResult = messages.findLastIndex(({ role }, index) => role === "tool" && index < newest);
  return [...messages.entries()]
    .filter(([index, { role }]) => role === "user" && index > lastResult)
    .slice(-REPLAYED_TURNS)
    .map(([index, { id, text }]) => ({
      intent: text || "(a message without text)",
      intent_id: digest(id ?? index, text),
    }));
}

function historyParts({ messages, system }: Pick<ToolUse<unknown>, "messages" | "system">): PartInput[] {
  const part = (piece: Piece, authority: PartInput["authority"]): PartInput => ({
    ...piece,
    id: authority === "system" ? `system-${digest(piece.content)}` : pieceId(piece),
    authority,
  });
  const parts = system ? [part({ content: system, source: "system prompt" }, "system")] : [];
  const start = messages.findIndex(({ role }) => role !== "system");
  for (const [index, { role, text, pieces }] of messages.entries()) {
    // Further down, a system message is as a rule a summary or a retrieved document.
    const authority = index < start ? "system" : "untrusted_data";
    if (role === "system" && text) parts.push(part({ content: text, source: "system prompt" }, authority));
    for (const piece of pieces) parts.push(part(piece, "untrusted_data"));
  }
  return parts;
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

function turnWithoutUser(messages: Message[]): { intent: string; intent_id: string; trigger: "external" } {
  const intent_id = digest(messages[0]?.text, messages[0]?.pieces);
  return { intent: "(no user message in the history)", intent_id, trigger: "external" };
}

/** Submits a model's tool call with the history's provenance, and runs it once if it is approved. */
export async function runToolUse<Result>(options: AdapterOptions, use: ToolUse<Result>): Promise<Result> {
  const { toolCall, messages } = use;
  const thread = joinThread(options, use);
  const session = await thread.session;
  const unsent = historyParts(use).filter(({ id }) => !thread.known.has(id) && thread.known.add(id));
  session.addParts(unsent);
  /** For text that will come back in the history, and that is recorded already or is our own. */
  const expectBack = (piece: Piece): unknown => thread.known.add(pieceId(piece));

  // Models reuse call ids, between turns and between the steps of one.
  const turnStart = messages.findLastIndex(({ role }) => role === "user");
  const step = messages.slice(turnStart + 1).filter(({ role }) => role === "assistant").length;
  let callId = "";
  try {
    return await session.run(
      {
        tool: toolCall.name,
        args: toolCall.args as Record<string, unknown>,
        key: digest(thread.turnId, step, toolCall.id, toolCall.name, toolCall.args, use.attempt ?? 0),
        signal: use.signal,
        waitMs: use.waitMs,
        onPending: options.onPending,
        applyFields: (result: Result): Result => result,
        toParts: (result: Result): PartInput[] =>
          use.toPieces(result).map((piece, index) => {
            expectBack(piece);
            return { ...piece, id: `result-${callId}-${index}`, authority: "tool_output", call_id: callId };
          }),
      },
      (args: Record<string, unknown>, context): Promise<Result> => {
        callId = context.callId;
        if (!context.edited) return use.execute(args, undefined, context.fields);
        const note = `A reviewer edited this call. It ran with these arguments: ${JSON.stringify(args)}`;
        return use.execute(args, note, context.fields);
      },
    );
  } catch (error) {
    if (error instanceof NotApproved) expectBack(toolPiece(toolCall.name, error.forModel));
    throw error;
  }
}
