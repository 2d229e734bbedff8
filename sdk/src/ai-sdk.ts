import { isDeepStrictEqual, types } from "node:util";
import {
  asSchema,
  type JSONValue,
  type ModelMessage,
  type Tool,
  type ToolResultPart,
  type ToolSet,
} from "ai";
import {
  type AdapterOptions,
  filePiece,
  type Message,
  messageOf,
  type Piece,
  refusalForModel,
  runToolUse,
  toolPiece,
} from "./conversation.js";
import { pickFields } from "./fields.js";
import { CountersignError, type Principal } from "./index.js";

/** The AI SDK's own name for this takes other type arguments in each major version. */
type ExecutionOptions = Parameters<NonNullable<Tool["execute"]>>[1];

export interface GuardToolsOptions extends AdapterOptions {
  /** The signed-in user for whom the agent acts. */
  principal: Principal;
  /** Your id for the conversation. Without it, each run is a session of its own. */
  thread?: string;
  /** The system prompt, which the AI SDK does not show to tools. */
  system?: string;
}

type Output = ToolResultPart["output"];

function outputPieces(tool: string, output: Output): Piece[] {
  if (output.type === "execution-denied") return [];
  if (output.type !== "content") return [toolPiece(tool, output.value)];
  return output.value.map((item) => {
    if ("data" in item) return filePiece(item.data, item.mediaType, tool);
    return toolPiece(tool, item.type === "text" ? item.text : item);
  });
}

function readMessage(original: ModelMessage): Message {
  const { role, content } = original;
  if (typeof content === "string") return { role, text: content, pieces: [], original };
  const texts: string[] = [];
  const pieces: Piece[] = [];
  for (const part of content) {
    if (part.type === "text") texts.push(part.text);
    if (part.type === "image") pieces.push(filePiece(part.image, part.mediaType ?? "image/*"));
    if (part.type === "file") pieces.push(filePiece(part.data, part.mediaType, part.filename));
    if (part.type === "tool-result") pieces.push(...outputPieces(part.toolName, part.output));
  }
  return { role, text: texts.join("\n"), pieces, original };
}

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

function guardTool(name: string, tool: Tool, options: GuardToolsOptions): Tool {
  const { execute } = tool;
  if (!execute) {
    throw new Error(
      `The tool "${name}" has no execute function, so it runs elsewhere and cannot be guarded. ` +
        `Give it one, or accept that with unguarded: ["${name}"].`,
    );
  }
  // The note goes to the model alone, so the output keeps the type that the application expects.
  const editNotes = new WeakMap<object, string>();

  const run = (input: object, call: ExecutionOptions, emit?: (value: unknown) => void): Promise<unknown> =>
    runToolUse(options, {
      principal: options.principal,
      thread: options.thread,
      system: options.system,
      messages: call.messages.map(readMessage),
      toolCall: { id: call.toolCallId, name, args: asJson(input) },
      signal: call.abortSignal,
      toPieces: (result) => [toolPiece(name, result)],
      async execute(args, note, fields) {
        const emitKept = emit && ((value: unknown): void => emit(pickFields(value, fields)));
        const runWith = async (given: unknown): Promise<unknown> =>
          pickFields(await lastOf(execute.call(tool, given, call), emitKept), fields);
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
    async toModelOutput(result) {
      const { input, output } = result;
      const plain: Output =
        typeof output === "string"
          ? { type: "text", value: output }
          : { type: "json", value: (output ?? null) as JSONValue };
      const shown = (await tool.toModelOutput?.(result)) ?? plain;
      const note = editNotes.get(input);
      return note ? withNote(note, shown) : shown;
    },
  } as Tool;
}

/** The same tools, each of which runs only once the gate or a person has approved the call. */
export function guardTools<Tools extends ToolSet>(tools: Tools, options: GuardToolsOptions): Tools {
  const entries = Object.entries(tools).map(([name, tool]) => [
    name,
    options.unguarded?.includes(name) ? tool : guardTool(name, tool as Tool, options),
  ]);
  return Object.fromEntries(entries);
}
