import { randomUUID } from "node:crypto";
import { BaseChatModel } from "@langchain/core/language_models/chat_models";
import { tool as langchainTool } from "@langchain/core/tools";
import { Command, MemorySaver } from "@langchain/langgraph";
import { generateText, isStepCount, tool } from "ai";
import { AIMessage, createAgent, HumanMessage, SystemMessage } from "langchain";
import { z } from "zod";
import { guardTools as guardAiTools } from "@/sdk/src/ai-sdk";
import { countersignMiddleware, guardTools } from "@/sdk/src/langchain";
import { type Job, mockModel, toolNodeGraph, toolResults } from "./framework-agents";

/**
 * A chat of several turns. All but the stored history is built anew for each, with new `options()`, as if another
 * process took it. `prompt` is the system prompt that the model gets, wherever the adapter can find it.
 */
export type Chat = {
  tools: Record<string, (args) => unknown>;
  options: () => object;
  prompt?: string;
  middleware?: object[];
  toModelOutput?: (result) => object;
};

const inputSchema = z.looseObject({});

class ScriptedModel extends BaseChatModel {
  constructor(
    private readonly steps: Job["steps"],
    private readonly reply: string,
  ) {
    super({});
  }
  _llmType() {
    return "scripted";
  }
  bindTools = () => this;
  async _generate() {
    // A ToolNode skips a call whose id the history already answers.
    const tool_calls = this.steps.shift()?.map((call) => ({ id: randomUUID(), ...call }));
    const text = tool_calls ? "One moment." : this.reply;
    return { generations: [{ text, message: new AIMessage({ content: text, tool_calls }) }] };
  }
}

/** As a `jsonb` column gives a value back. */
const reordered = (value) =>
  JSON.parse(JSON.stringify(value), (_, item) =>
    item?.constructor === Object ? Object.fromEntries(Object.entries(item).reverse()) : item,
  );

function aiSdkChat(chat: Chat) {
  let messages = chat.prompt ? [{ role: "system", content: chat.prompt }] : [];
  const { toModelOutput } = chat;
  const tools = Object.entries(chat.tools).map(([name, execute]) => [
    name,
    tool({ inputSchema, execute, toModelOutput }),
  ]);
  return async (content: string, steps: Job["steps"], reply = "Done.") => {
    messages.push({ role: "user", content });
    const { responseMessages } = await generateText({
      model: mockModel(steps, reply),
      messages,
      allowSystemInMessages: true,
      tools: guardAiTools(Object.fromEntries(tools), { thread: "chat", ...chat.options() }),
      stopWhen: isStepCount(10),
    });
    messages = reordered([...messages, ...responseMessages]);
    return responseMessages.findLast(({ role }) => role === "tool")?.content[0].output.value;
  };
}

const graphChat = (build, promptIsMessage: boolean) => (chat: Chat) => {
  const checkpointer = new MemorySaver();
  const tools = Object.entries(chat.tools).map(([name, run]) =>
    langchainTool(run, { name, schema: inputSchema }),
  );
  const opening = promptIsMessage && chat.prompt ? [new SystemMessage(chat.prompt)] : [];
  /** Without a message, it resumes after an interrupt. */
  return async (content: string | undefined, steps: Job["steps"], reply = "Done.") => {
    const graph = build(chat, { model: new ScriptedModel([...steps], reply), tools, checkpointer });
    const input = content
      ? { messages: [...opening.splice(0), new HumanMessage(content)] }
      : new Command({ resume: true });
    return toolResults(await graph.invoke(input, { configurable: { thread_id: "chat" } })).at(-1);
  };
};

/** Each gives a function that plays one turn, and returns the last tool result that the model got. */
export const GRAPH_CHATS = {
  createAgent: graphChat(
    ({ prompt, options, middleware = [] }, parts) =>
      createAgent({
        ...parts,
        systemPrompt: prompt,
        middleware: [...middleware, countersignMiddleware(options())],
      }),
    false,
  ),
  ToolNode: graphChat(
    ({ options }, { model, tools, checkpointer }) =>
      toolNodeGraph(model, guardTools(tools, options()), checkpointer),
    true,
  ),
};

export const CHATS = { "AI SDK": aiSdkChat, ...GRAPH_CHATS };
