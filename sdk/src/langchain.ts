import { type BaseMessage, type ToolCall, ToolMessage } from "@langchain/core/messages";
import type { StructuredToolInterface } from "@langchain/core/tools";
import { type Command, interrupt, isCommand, isGraphBubbleUp, task } from "@langchain/langgraph";
import { type AgentMiddleware, createMiddleware } from "langchain";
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
  /** The system prompt, if it is not among the messages. The middleware finds it by itself. */
  system?: string;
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

type Answer = ToolMessage | Command;

interface GraphCall {
  toolCall: ToolCall;
  history: BaseMessage[];
  run: Run;
  system: string | undefined;
  invoke: (toolCall: ToolCall) => Answer | Promise<Answer>;
}

const PAUSED = "The tool interrupted its graph.";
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
  if (role) return { role, id, text, pieces: blockPieces(original), original };
  return { role: "tool", pieces: [toolPiece(name, text), ...blockPieces(original, name)], original };
}

function toolMessagesOf(answer: Answer): ToolMessage[] {
  const update = isCommand(answer) ? (answer.update as { messages?: unknown } | undefined)?.messages : answer;
  return [update].flat().filter((message) => ToolMessage.isInstance(message));
}

function failure({ id = "", name }: ToolCall, content: string): ToolMessage {
  return new ToolMessage({ tool_call_id: id, name, content, status: "error" });
}

async function runOnce(options: GraphOptions, call: GraphCall, attempt: number): Promise<Answer> {
  const { toolCall, run } = call;
  let pause: unknown;
  try {
    return await runToolUse<Answer>(options, {
      principal: typeof options.principal === "function" ? options.principal(run) : options.principal,
      thread: run.configurable?.thread_id?.toString(),
      system: call.system,
      messages: call.history.map(readMessage),
      toolCall: { id: toolCall.id, name: toolCall.name, args: toolCall.args },
      attempt,
      signal: run.signal,
      waitMs: options.whenPending === "interrupt" ? 0 : undefined,
      toPieces: (answer) => toolMessagesOf(answer).flatMap((message) => readMessage(message).pieces),
      async execute(args, note, fields) {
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
      const review: ReviewInterrupt = { type: "countersign", call_id: id, tool, review_url, expires_at };
      // Resume values are used up unread until `interrupt` throws: only the server's word approves.
      for (;;) interrupt(review);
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
  // Only a model call sees the system prompt, so it is kept under the message that the model was answering.
  const prompts = new WeakMap<BaseMessage, string>();
  return createMiddleware({
    name: "Countersign",
    wrapModelCall(request, handler) {
      const answered = request.state.messages.at(-1);
      if (answered) prompts.set(answered, request.systemMessage.text);
      return handler(request);
    },
    async wrapToolCall(request, handler) {
      const { toolCall, runtime } = request;
      const history = request.state.messages;
      const answered = history.findLast((message) => prompts.has(message));
      const system = options.system ?? (answered && prompts.get(answered));
      const invoke: GraphCall["invoke"] = (approved) => handler({ ...request, toolCall: approved });
      try {
        if (options.unguarded?.includes(toolCall.name)) return await invoke(toolCall);
        return await gate(options, { toolCall, history, run: runtime, system, invoke });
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
        system: options.system,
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
  return tools.map((tool) => (options.unguarded?.includes(tool.name) ? tool : guardTool(tool, options)));
}
