import { randomUUID } from "node:crypto";
import { obtainApproval, suspends, type WaitOptions } from "./approval.js";
import { type Message, type Piece, promptsOf, type System, toolPiece } from "./history.js";
import {
  type Call,
  Countersign,
  type CountersignError,
  type Loaders,
  type NextStep,
  NotApproved,
  type Outcome,
  type Principal,
} from "./index.js";
import { jsonCopy } from "./json-copy.js";
import { loadFacts } from "./loaders.js";
import { SUMMARY_LENGTH } from "./outcome-queue.js";
import { contentOf } from "./result-text.js";
import { Thread } from "./thread.js";

/** One tool's `facts` and `resource`, as for `guard`. They are methods, so that each may narrow its arguments. */
export interface ToolLoaders<Args> {
  facts(args: Args, principal: Principal): ReturnType<Required<Loaders>["facts"]>;
  resource(args: Args, principal: Principal): ReturnType<Required<Loaders>["resource"]>;
}

// biome-ignore lint/suspicious/noExplicitAny: each tool has arguments of its own
type AnyArgs = any;

export interface AdapterOptions extends Pick<WaitOptions, "onAbort"> {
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
  /** `twin` is set if `messages` lacks the answer that holds the call: how many equal calls precede it there. */
  toolCall: { id: string | undefined; name: string; args: unknown; twin?: number };
  /** Above 0 for a deliberate new start of the same tool call. */
  attempt?: number;
  signal: AbortSignal | undefined;
  /** 0 suspends: a held call throws `StillPending`, and an abort leaves it waiting. */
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

type ToolCallInThread = Omit<ToolUse<unknown>, "execute" | "toPieces" | "isError">;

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

/** Tells apart the runs that have no thread, by the framework's object for the user's message. */
function runOf(messages: Message[]): string {
  const anchor = (messages.findLast(({ role }) => role === "user") ?? messages[0])?.original ?? {};
  const run = unnamedThreads.get(anchor) ?? randomUUID();
  unnamedThreads.set(anchor, run);
  return run;
}

function clientOf({ countersign }: AdapterOptions): Countersign {
  if (countersign) return countersign;
  defaultClient ??= new Countersign();
  return defaultClient;
}

function threadOf(client: Countersign, name: string): Thread {
  const threads = threadsByClient.get(client) ?? new Map<string, Thread>();
  threadsByClient.set(client, threads);
  const { transport, warn } = Countersign.connectionOf(client);
  const thread = threads.get(name) ?? new Thread(transport, warn);
  threads.delete(name);
  threads.set(name, thread);
  if (threads.size > CACHED_THREADS) threads.delete(threads.keys().next().value as string);
  return thread;
}

async function submit(
  options: AdapterOptions,
  use: ToolCallInThread,
  mayRun: boolean,
): Promise<{ thread: Thread; step: NextStep }> {
  const { principal, messages, toolCall, signal } = use;
  signal?.throwIfAborted();
  const name = use.thread ? { thread: use.thread } : { run: runOf(messages) };
  const thread = threadOf(clientOf(options), JSON.stringify([principal.id, principal.tenant, name]));
  const loaders = loadersFor(options, toolCall.name, principal);
  const args = jsonCopy(toolCall.args ?? {}, "args");
  const facts = await loadFacts(loaders, args);
  signal?.throwIfAborted();
  const heading = { principal, ...name, trigger: options.trigger, system: promptsOf(options.system) };
  // The signal does not cut this short: only its answer says which call to withdraw.
  const step = await thread
    .submit(heading, messages, use.found ?? [], {
      call: { id: toolCall.id, tool: toolCall.name, args, twin: toolCall.twin, attempt: use.attempt },
      facts,
      redeem: randomUUID(),
      // A submit may queue and be retried, so it cannot redeem on what was loaded before it.
      loads: !mayRun || Boolean(loaders.facts || loaders.resource),
      suspends: !mayRun || suspends({ onAbort: options.onAbort, waitMs: use.waitMs }),
    })
    .catch((error: unknown) => {
      signal?.throwIfAborted();
      throw error;
    });
  return { thread, step };
}

/** Submits a tool call without running it, for a framework that asks beforehand whether to pause. `runToolUse` finds it again. */
export async function checkToolUse(options: AdapterOptions, use: ToolCallInThread): Promise<Call> {
  return (await submit(options, use, false)).step.call;
}

/** Submits a model's tool call with its thread, and runs it once if it is approved. */
export async function runToolUse<Result>(options: AdapterOptions, use: ToolUse<Result>): Promise<Result> {
  const { toolCall, signal, waitMs } = use;
  const { thread, step } = await submit(options, use, true);
  const { session_id } = step;
  const connection = Countersign.connectionOf(clientOf(options));
  const { onAbort, onPending } = options;
  const {
    call,
    redemption,
    note,
    report: when = "now",
  } = await obtainApproval(connection, step, {
    ...loadersFor(options, toolCall.name, use.principal),
    sessionId: session_id,
    signal,
    waitMs,
    onAbort,
    onPending,
  });
  const about = { call_id: call.id, session_id };
  const failure = (summary: string): Outcome & typeof about => ({
    ...about,
    ok: false,
    summary: summary.slice(0, SUMMARY_LENGTH),
  });
  const pieceOf = (value: unknown): Piece => ({ ...toolPiece(toolCall.name, ""), ...contentOf(value) });
  if (signal?.aborted) {
    await thread.report(failure("Aborted before the tool ran."), [], when);
    throw signal.reason;
  }
  let result: Result;
  try {
    result = await use.execute(redemption.args, note, redemption.fields);
  } catch (error) {
    await thread.report(failure(messageOf(error)), [pieceOf(error)], "now");
    throw error;
  }
  let recorded: { pieces: Piece[]; is_error: boolean };
  try {
    recorded = { pieces: use.toPieces(result), is_error: use.isError(result) };
  } catch (error) {
    connection.warn(error as Error);
    recorded = { pieces: [pieceOf(result)], is_error: true };
  }
  await thread.report({ ...about, ok: true, is_error: recorded.is_error }, recorded.pieces, when);
  return result;
}
