import { type AIMessage, type BaseMessage, type ToolCall, ToolMessage } from "@langchain/core/messages";
import type { StructuredToolInterface } from "@langchain/core/tools";
import { toJsonSchema } from "@langchain/core/utils/json_schema";
import { type Command, interrupt, isCommand, isGraphBubbleUp, task } from "@langchain/langgraph";
import { type AgentMiddleware, createMiddleware } from "langchain";
import {
  type AdapterOptions,
  assertLoadersAreUsed,
  messageOf,
  refusalForModel,
  runToolUse,
} from "./conversation.js";
import { assertEditIsKept } from "./edits.js";
import { isOutage } from "./errors.js";
import { pickFields } from "./fields.js";
import { digest, filePiece, type Message, type Piece, toolPiece, unvouched } from "./history.js";
import { CountersignError, NotApproved, type Principal, StillPending } from "./index.js";

/** What a graph's run was started with. */
export interface Run {
  configurable?: Record<string, unknown>;
  context?: unknown;
  signal?: AbortSignal;
}

export interface GraphOptions extends AdapterOptions {
  /** The signed-in user for whom the agent acts, or how to find them in a run's `context` or `configurable`. */
  principal: Principal | ((run: Run) => Principal);
  /** Whether a held call waits in place (the default) or interrupts the graph, which needs a checkpointer. */
  whenPending?: "wait" | "interrupt";
}

/** The value of the interrupt that a held call raises. */
export interface ReviewInterrupt {
  type: "countersign";
  call_id: string;
  tool: string;
  review_url: string;
  expires_at: string;
}

/** The value of the interrupt that a call raises if the server cannot be asked about it. */
export interface OutageInterrupt {
  type: "countersign";
  tool: string;
  error: string;
}

type Answer = ToolMessage | Command;

interface GraphCall {
  toolCall: ToolCall;
  history: BaseMessage[];
  run: Run;
  found?: Piece[];
  schema: StructuredToolInterface["schema"] | undefined;
  invoke: (toolCall: ToolCall) => Answer | Promise<Answer>;
}

const PAUSED = "The tool interrupted its graph.";
const UNTRUSTED_PROMPT = "countersign_untrusted_prompt";
const UNSEEN_PROMPT: Piece = {
  source: "system prompt",
  content: "(an earlier step's prompt, which held text that was not passed as `system`)",
};
const ROLES: Record<string, Message["role"]> = { system: "system", human: "user", ai: "assistant" };

function blockPieces(message: BaseMessage, source?: string): Piece[] {
  return message.contentBlocks.flatMap((block): Piece[] => {
    const { type, text, data, url, mimeType } = block as Record<string, string | undefined>;
    if (type === "text" || (message.type === "ai" && type !== "server_tool_call_result")) return [];
    if (data ?? url) return [filePiece(data ?? url, mimeType, source)];
    return [toolPiece(source ?? type, text ?? block)];
  });
}

function readMessage(original: BaseMessage): Message {
  const { id, text, name, type } = original;
  // LangChain files a model's summary of the history as a human message.
  const role = original.additional_kwargs.lc_source ? undefined : ROLES[type];
  const calls = (original as AIMessage).tool_calls?.map(({ id, name, args }) => ({ id, tool: name, args }));
  if (role) return { role, id, text, pieces: blockPieces(original), calls, original };
  return { role: "tool", pieces: [toolPiece(name, text), ...blockPieces(original, name)], original };
}

/** The messages that another middleware has written or changed for one model call. */
function addedTo(history: BaseMessage[], shown: BaseMessage[]): BaseMessage[] {
  const others = [...new Set(shown).difference(new Set(history))];
  if (others.length === 0) return [];
  // A copy that only gains a cache mark shows the model nothing new.
  const contentOf = (message: BaseMessage): string => digest(message.text, blockPieces(message));
  const known = new Set(history.map(contentOf));
  return others.filter((message) => !known.has(contentOf(message)));
}

function toolMessagesOf(answer: Answer): ToolMessage[] {
  const update = isCommand(answer) ? (answer.update as { messages?: unknown } | undefined)?.messages : answer;
  return [update].flat().filter((message) => ToolMessage.isInstance(message));
}

function failure({ id = "", name }: ToolCall, content: string): ToolMessage {
  return new ToolMessage({ tool_call_id: id, name, content, status: "error" });
}

function pauseWith(value: ReviewInterrupt | OutageInterrupt): never {
  // Resume values are used up unread until `interrupt` throws: only the server's word approves.
  for (;;) interrupt(value);
}

async function runOnce(options: GraphOptions, call: GraphCall, attempt: number): Promise<Answer> {
  const { toolCall, run } = call;
  let pause: unknown;
  let hasStarted = false;
  try {
    return await runToolUse<Answer>(options, {
      principal: typeof options.principal === "function" ? options.principal(run) : options.principal,
      thread: run.configurable?.thread_id?.toString(),
      found: call.found,
      messages: call.history.map(readMessage),
      toolCall: { id: toolCall.id, name: toolCall.name, args: toolCall.args },
      attempt,
      signal: run.signal,
      waitMs: options.whenPending === "interrupt" ? 0 : undefined,
      toPieces: (answer) => toolMessagesOf(answer).flatMap((message) => readMessage(message).pieces),
      isError: (answer) => toolMessagesOf(answer).some(({ status }) => status === "error"),
      async execute(args, note, fields) {
        hasStarted = true;
        if (note && call.schema) assertEditIsKept(toJsonSchema(call.schema), args);
        try {
          const answer = await call.invoke({ ...toolCall, args });
          if (fields) keepFields(answer, fields);
          for (const message of note ? toolMessagesOf(answer) : []) addNote(message, note as string);
          return answer;
        } catch (cause) {
          if (!isGraphBubbleUp(cause as Error)) {
            throw note ? new Error(`${note}\n${messageOf(cause)}`, { cause }) : cause;
          }
          pause = cause;
          throw new Error(PAUSED);
        }
      },
    });
  } catch (error) {
    // The call may have an approval, which an answer to the model would leave unused. A `ToolNode` makes one of any error.
    if (options.whenPending === "interrupt" && !hasStarted && isOutage(error)) {
      process.emitWarning(error.message, "Countersign");
      pauseWith({ type: "countersign", tool: toolCall.name, error: error.message });
    }
    throw pause ?? error;
  }
}

function keepFields(answer: Answer, fields: string[]): void {
  // A command can write to any part of the graph's state, where no field list reaches.
  if (isCommand(answer))
    throw new CountersignError("unfilterable", "A tool with `fields` cannot return a Command.");
  for (const message of toolMessagesOf(answer).filter(({ status }) => status !== "error")) {
    const kept = {
      content: pickFields(message.text, fields),
      artifact: pickFields(message.artifact, fields),
    };
    Object.assign(message, kept);
    Object.assign(message.lc_kwargs, kept);
  }
}

function addNote(message: ToolMessage, note: string): void {
  const { content } = message;
  message.content =
    typeof content === "string" ? `${note}\n${content}` : [{ type: "text", text: note }, ...content];
  // A checkpoint stores the constructor's fields.
  message.lc_kwargs.content = message.content;
}

async function gate(options: GraphOptions, call: GraphCall, attempt = 0): Promise<Answer> {
  try {
    return await runOnce(options, call, attempt);
  } catch (error) {
    if (error instanceof StillPending) {
      const { id, tool, review_url, expires_at } = error.call;
      pauseWith({ type: "countersign", call_id: id, tool, review_url, expires_at });
    }
    // A tool that interrupted starts again from the top on resume, and that is a new call.
    if (error instanceof NotApproved && error.call.outcome?.summary?.endsWith(PAUSED)) {
      return gate(options, call, attempt + 1);
    }
    if (error instanceof CountersignError) return failure(call.toolCall, refusalForModel(error));
    throw error;
  }
}

/** Gates every tool call of a `createAgent` agent. List it last, so that no other middleware changes an approved call. */
export function countersignMiddleware(options: GraphOptions): AgentMiddleware {
  assertLoadersAreUsed(options);
  // Only a model call sees its prompt, so the outside text in it is kept under the message that was being answered.
  const prompts = new WeakMap<BaseMessage, Piece[]>();
  return createMiddleware({
    name: "Countersign",
    async wrapModelCall(request, handler) {
      const history = request.state.messages;
      const found = [request.systemMessage, ...addedTo(history, request.messages)].flatMap((message) => [
        ...unvouched(message.text, options.system),
        ...blockPieces(message),
      ]);
      const response = await handler(request);
      if (found.length === 0) return response;
      const answered = history.at(-1);
      if (answered) prompts.set(answered, found);
      // A checkpoint keeps this, for a process that goes on without having seen the prompt.
      if (response.response_metadata) response.response_metadata[UNTRUSTED_PROMPT] = true;
      return response;
    },
    async wrapToolCall(request, handler) {
      const { toolCall, runtime } = request;
      const history = request.state.messages;
      const found = history.flatMap((message) => prompts.get(message) ?? []);
      if (
        found.length === 0 &&
        history.some(({ response_metadata }) => UNTRUSTED_PROMPT in response_metadata)
      )
        found.push(UNSEEN_PROMPT);
      const schema = request.tool?.schema as GraphCall["schema"];
      const invoke: GraphCall["invoke"] = (approved) => handler({ ...request, toolCall: approved });
      try {
        if (options.unguarded?.includes(toolCall.name)) return await invoke(toolCall);
        return await gate(options, { toolCall, history, run: runtime, found, schema, invoke });
      } catch (error) {
        if (isGraphBubbleUp(error as Error) || runtime.signal?.aborted) throw error;
        // Without a middleware the model gets a tool's error; thrown from one, it would end the run.
        return failure(toolCall, messageOf(error));
      }
    },
  });
}

function guardTool<Tool extends StructuredToolInterface>(tool: Tool, options: GraphOptions): Tool {
  const invoke = async (toolCall: ToolCall, run?: Run & { state?: unknown }): Promise<Answer> => {
    const state = run?.state as BaseMessage[] | { messages?: BaseMessage[] } | undefined;
    const history = Array.isArray(state) ? state : state?.messages;
    if (!run || !history) {
      throw new Error(`The guarded tool "${tool.name}" runs only in a ToolNode whose state has messages.`);
    }
    const gated = (): Promise<Answer> =>
      gate(options, {
        toolCall,
        history,
        run,
        schema: tool.schema,
        invoke: (approved) => tool.invoke(approved, run) as Promise<Answer>,
      });
    // A resumed ToolNode repeats all its calls. As tasks, those that had finished keep their results.
    return options.whenPending === "interrupt" ? task("countersign", gated)() : gated();
  };
  return Object.assign(Object.create(tool), { invoke, call: invoke });
}

/** The same tools for a `ToolNode`, each of which runs only once the gate or a person has approved the call. */
export function guardTools<Tool extends StructuredToolInterface>(
  tools: readonly Tool[],
  options: GraphOptions,
): Tool[] {
  assertLoadersAreUsed(
    options,
    tools.map(({ name }) => name),
  );
  return tools.map((tool) => (options.unguarded?.includes(tool.name) ? tool : guardTool(tool, options)));
}
