import { isDeepStrictEqual, types } from "node:util";
import { asSchema, type Experimental_ToolCallerTool, type InferToolInput, type Tool, type ToolSet } from "ai";
import { type Output, outputPieces, readMessage } from "./ai-sdk-messages.js";
import {
  type AdapterOptions,
  assertLoadersAreUsed,
  messageOf,
  refusalForModel,
  runToolUse,
  type ToolLoaders,
} from "./conversation.js";
import { pickFields } from "./fields.js";
import { type Piece, toolPiece } from "./history.js";
import { CountersignError, type Principal } from "./index.js";

export interface GuardToolsOptions<Tools extends ToolSet = ToolSet>
  extends Omit<AdapterOptions, "facts" | "resource"> {
  /** The signed-in user for whom the agent acts. */
  principal: Principal;
  /** Your id for the conversation. Without it, each run is a session of its own. */
  thread?: string;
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
}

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
  const cause = parsed.success ? "it would change them" : parsed.error.message;
  throw new Error(
    `The tool was not run. A reviewer edited the arguments, and its schema refuses them: ${cause}`,
  );
}

/** What the AI SDK shows the model of a tool without `toModelOutput`. */
function plainOutput(output: unknown): Output {
  if (typeof output === "string") return { type: "text", value: output };
  return { type: "json", value: JSON.parse(JSON.stringify(output) ?? "null") };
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

function guardTool(name: string, tool: Tool, { options, unseen, catalogs }: Shared): Tool {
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
    return runToolUse(options, {
      principal: options.principal,
      thread: options.thread,
      found: unseen,
      messages: call.messages.map((message) => readMessage(message, catalogs)),
      toolCall: { id: call.toolCallId, name, args: asJson(input) },
      signal: call.abortSignal,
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

/** The same tools, each of which runs only once the gate or a person has approved the call. */
export function guardTools<Tools extends ToolSet>(
  tools: Tools,
  options: GuardToolsOptions<NoInfer<Tools>>,
): Tools {
  const common = options as GuardToolsOptions;
  assertLoadersAreUsed(common, Object.keys(tools));
  const entries = Object.entries(tools) as [string, Tool][];
  // A provider runs its tool within a step, and a tool call of that step gets only the messages from before it.
  const unseen = entries
    .filter(([, tool]) => runsAtProvider(tool))
    .map(([name]) => toolPiece(name, "(the provider can show the model this tool's results at any step)"));
  const shared: Shared = { options: common, unseen, catalogs: new Set() };
  return Object.fromEntries(entries.map(([name, tool]) => [name, wrapTool(name, tool, shared)])) as Tools;
}
