import { isDeepStrictEqual, types } from "node:util";
import {
  asSchema,
  type Experimental_ToolCallerTool,
  type InferToolInput,
  type LanguageModel,
  type ModelMessage,
  type Tool,
  type ToolSet,
} from "ai";
import { isResumed, type Output, outputPieces, readMessage } from "./ai-sdk-messages.js";
import { StepWatcher } from "./ai-sdk-model.js";
import {
  assertLoadersAreUsed,
  messageOf,
  refusalForModel,
  runToolUse,
  type ToolLoaders,
} from "./conversation.js";
import { EditRefused } from "./edits.js";
import { pickFields } from "./fields.js";
import { type Piece, toolPiece } from "./history.js";
import { CountersignError, StillPending } from "./index.js";
import { assertCanInterrupt, heldCall, type ProposedUse, type ThreadOptions } from "./pausing.js";

export interface GuardToolsOptions<Tools extends ToolSet = ToolSet>
  extends Omit<ThreadOptions, "facts" | "resource"> {
  /** By tool: loads the state that a call depends on, before it is submitted and again just before it runs. */
  facts?: { [Name in keyof Tools]?: ToolLoaders<InferToolInput<Tools[Name]>>["facts"] };
  /** By tool: loads the record for the policy's resource rule, just before the call runs. */
  resource?: { [Name in keyof Tools]?: ToolLoaders<InferToolInput<Tools[Name]>>["resource"] };
}

/** The AI SDK's own name for this takes other type arguments in each major version. */
type ExecutionOptions = Parameters<NonNullable<Tool["execute"]>>[1];

/** What the tools of one set share. */
interface Shared {
  options: GuardToolsOptions;
  /** Stands for outside text that the model may have read, and that no message shows yet. */
  unseen: Piece[];
  catalogs: Set<string | undefined>;
  /** Set if the model is guarded too. */
  watcher?: StepWatcher;
  /** The calls of each step so far, by the messages before it. */
  steps: WeakMap<ModelMessage[], { id: string; text: string }[]>;
}

type CallOptions = Pick<ExecutionOptions, "toolCallId" | "messages" | "abortSignal">;

const TOOL_SEARCH = Symbol.for("vercel.ai.toolSearch");

/** By a call's input. The note goes to the model alone, so the output keeps the type that the application expects. */
const editNotes = new WeakMap<object, string>();

/** A schema may build values such as a Map, whose contents JSON would hide from the reviewer. */
function asJson(input: unknown): unknown {
  const text = JSON.stringify(input ?? {}, (key, value) => {
    if (!types.isMap(value) && !types.isSet(value)) return value;
    throw new Error(
      `The argument "${key}" is a Map or Set, which a reviewer cannot be shown. Use JSON values.`,
    );
  });
  return JSON.parse(text);
}

/** Edited arguments meet the tool's schema too, and it must not turn them into something that nobody approved. */
async function parseEdit(tool: Tool, args: unknown): Promise<unknown> {
  const parsed = (await asSchema(tool.inputSchema).validate?.(args)) ?? { success: true, value: args };
  if (parsed.success && isDeepStrictEqual(asJson(parsed.value), args)) return parsed.value;
  throw new EditRefused(parsed.success ? "it would change them" : parsed.error.message);
}

function quoteBigint(_key: string, value: unknown): unknown {
  return typeof value === "bigint" ? String(value) : value;
}

/** What the AI SDK shows the model of a tool without `toModelOutput`. */
function plainOutput(output: unknown): Output {
  if (typeof output === "string") return { type: "text", value: output };
  // A provider cannot send a `bigint`, and a number would lose digits.
  const text = JSON.stringify(output, quoteBigint);
  return { type: "json", value: JSON.parse(text ?? "null") };
}

function withNote(note: string, output: Output): Output {
  if (output.type === "execution-denied") return output;
  if (output.type === "content") return { ...output, value: [{ type: "text", text: note }, ...output.value] };
  const type = output.type.startsWith("error") ? "error-text" : "text";
  return { type, value: `${note}\n${toolPiece(undefined, output.value).content}` };
}

async function lastOf(result: unknown, onPreliminary?: (value: unknown) => void): Promise<unknown> {
  if (!(Symbol.asyncIterator in Object(result))) return result;
  let last: unknown;
  for await (last of result as AsyncIterable<unknown>) onPreliminary?.(last);
  return last;
}

function runsAtProvider(tool: Tool): boolean {
  // Version 6 does not say who runs a provider's tool.
  const { isProviderExecuted = !tool.execute } = tool;
  return tool.type === "provider" && isProviderExecuted;
}

/** How many equal calls came before this one in the model's answer, which the messages do not show yet. */
function twinOf({ steps }: Shared, { toolCallId: id, messages }: CallOptions, text: string): number {
  const calls = steps.getOrInsert(messages, []);
  const equal = calls.filter((call) => call.text === text);
  const index = equal.findIndex((call) => call.id === id);
  if (index >= 0) return index;
  calls.push({ id, text });
  return equal.length;
}

function useOf(shared: Shared, name: string, input: unknown, call: CallOptions): ProposedUse {
  const { options, watcher, unseen, catalogs } = shared;
  const { toolCallId: id, messages } = call;
  const args = asJson(input);
  const isShown = isResumed(messages, id);
  return {
    principal: options.principal,
    thread: options.thread,
    found: watcher?.foundFor(id) ?? (isShown ? [] : unseen),
    messages: messages.map((message) => readMessage(message, catalogs)),
    toolCall: {
      id,
      name,
      args,
      twin: isShown ? undefined : twinOf(shared, call, JSON.stringify([name, args])),
    },
    signal: call.abortSignal,
    // A call that did not pause its run, as in code mode, can only wait in place.
    waitMs: isShown && options.whenPending === "interrupt" ? 0 : undefined,
  };
}

/** Pauses the run at a held call. The answer to that pause only resumes it: `execute` asks the server again. */
function pauseIfHeld(name: string, tool: Tool, shared: Shared): Tool["needsApproval"] {
  return async (input, call) => {
    const resumes = isResumed(call.messages, call.toolCallId);
    const held = await heldCall(shared.options, () => useOf(shared, name, input, call), resumes);
    // The AI SDK cannot pause twice. This ends the run before any tool has run, so the same messages can be tried again.
    if (held && resumes) throw new StillPending(held);
    // Version 6 denies a resumed call that no longer needs approval.
    if (held || resumes) return true;
    const { needsApproval = false } = tool;
    return typeof needsApproval === "function" ? needsApproval(input, call) : needsApproval;
  };
}

function guardTool(name: string, tool: Tool, shared: Shared): Tool {
  const { options } = shared;
  const { execute } = tool;
  // The AI SDK puts a function of its own in place of a tool search's.
  if (!execute || runsAtProvider(tool) || TOOL_SEARCH in tool) {
    throw new Error(
      `The tool "${name}" has no execute function that the AI SDK calls, so it runs elsewhere and cannot be ` +
        `guarded. Accept that with unguarded: ["${name}"].`,
    );
  }

  const toModelOutput = async (result: {
    toolCallId: string;
    input: object;
    output: unknown;
  }): Promise<Output> => {
    const shown = (await tool.toModelOutput?.(result)) ?? plainOutput(result.output);
    const note = editNotes.get(result.input);
    return note ? withNote(note, shown) : shown;
  };

  const run = (input: object, call: ExecutionOptions, emit?: (value: unknown) => void): Promise<unknown> => {
    // The result is recorded as the model gets it, since that is how it comes back in the history.
    let shown: Output | undefined;
    const use = useOf(shared, name, input, call);
    shared.watcher?.forget(call.toolCallId);
    return runToolUse(options, {
      ...use,
      toPieces: (result) => (shown ? outputPieces(name, shown) : [toolPiece(name, result)]),
      isError: () => shown?.type.startsWith("error") === true,
      async execute(args, note, fields) {
        const emitKept = emit && ((value: unknown): void => emit(pickFields(value, fields)));
        const runWith = async (given: unknown): Promise<unknown> => {
          const output = pickFields(await lastOf(execute.call(tool, given, call), emitKept), fields);
          // The tool has run. A `toModelOutput` that throws will throw again for the AI SDK.
          shown = await toModelOutput({ toolCallId: call.toolCallId, input, output }).catch(() => undefined);
          return output;
        };
        if (!note) return runWith(input);
        const edited = await parseEdit(tool, args);
        editNotes.set(input, note);
        try {
          return await runWith(edited);
        } catch (cause) {
          throw new Error(`${note}\n${messageOf(cause)}`, { cause });
        }
      },
    }).catch((cause: unknown) => {
      // The AI SDK hands a thrown error's message to the model as the tool's result.
      throw cause instanceof CountersignError ? new Error(refusalForModel(cause), { cause }) : cause;
    });
  };

  const stream = (input: object, call: ExecutionOptions): ReadableStream<unknown> =>
    new ReadableStream({
      async start(results) {
        await run(input, call, (value) => results.enqueue(value));
        results.close();
      },
    });

  return {
    ...tool,
    execute: types.isGeneratorFunction(execute) ? stream : (input, call) => run(input, call),
    toModelOutput,
    ...(options.whenPending === "interrupt" && { needsApproval: pauseIfHeld(name, tool, shared) }),
  } as Tool;
}

/** A tool that calls others, as in code mode, is made anew for each step, and may list them in a user message. */
function wrapTool(name: string, tool: Tool, shared: Shared): Tool {
  const wrap = (made: Tool): Tool =>
    shared.options.unguarded?.includes(name) ? made : guardTool(name, made, shared);
  const caller = (tool as Partial<Experimental_ToolCallerTool>).experimental_toolCaller;
  if (caller?.type !== "local") return wrap(tool);
  const describe = (tools: ToolSet): string | undefined => {
    const catalog = caller.prepareModelMessage?.(tools);
    shared.catalogs.add(catalog);
    return catalog;
  };
  const experimental_toolCaller: typeof caller = {
    ...caller,
    bind: (tools) => wrap(caller.bind(tools)),
    prepareModelMessage: caller.prepareModelMessage && describe,
  };
  return Object.assign({}, wrap(tool), { experimental_toolCaller });
}

function guardAll<Tools extends ToolSet>(
  tools: Tools,
  given: GuardToolsOptions,
  watcher?: StepWatcher,
): Tools {
  assertLoadersAreUsed(given, Object.keys(tools));
  assertCanInterrupt(given);
  const options: GuardToolsOptions =
    given.whenPending === "interrupt" ? { onAbort: "leave", ...given } : given;
  const entries = Object.entries(tools) as [string, Tool][];
  // A provider runs its tool within a step, and a tool call of that step gets only the messages from before it.
  const unseen = entries
    .filter(([, tool]) => runsAtProvider(tool))
    .map(([name]) => toolPiece(name, "(the provider can show the model this tool's results at any step)"));
  const shared: Shared = { options, unseen, watcher, catalogs: new Set(), steps: new WeakMap() };
  return Object.fromEntries(entries.map(([name, tool]) => [name, wrapTool(name, tool, shared)])) as Tools;
}

/** The same tools, each of which runs only once the gate or a person has approved the call. */
export function guardTools<Tools extends ToolSet>(
  tools: Tools,
  options: GuardToolsOptions<NoInfer<Tools>>,
): Tools {
  return guardAll(tools, options as GuardToolsOptions);
}

/** As `guardTools`, and through the model it also sees the instructions and the results of a provider's tools. */
export function guardAgent<Tools extends ToolSet>(
  agent: { model: LanguageModel; tools: Tools },
  options: GuardToolsOptions<NoInfer<Tools>>,
): { model: LanguageModel; tools: Tools } {
  const watcher = new StepWatcher(options.system);
  return {
    model: watcher.watch(agent.model),
    tools: guardAll(agent.tools, options as GuardToolsOptions, watcher),
  };
}
