import { randomUUID } from "node:crypto";
import { Agent, type Model, tool as openaiTool, Runner } from "@openai/agents";
import { generateText, type LanguageModel, tool } from "ai";
import { createAgent, FakeToolCallingModel, tool as langchainTool } from "langchain";
import { z } from "zod";
import type { Countersign } from "@/sdk/src";
import { guardAgent } from "@/sdk/src/ai-sdk";
import { countersignMiddleware } from "@/sdk/src/langchain";
import { guardRunner } from "@/sdk/src/openai-agents";
import { aiModel, openaiModel } from "@/test/support/scripted-models";

export interface Errand {
  calls: number;
  read: (args: { id: number }) => string;
  /** Without it, the agent runs unguarded. */
  guard?: { countersign: Countersign; principal: { id: string } };
}

const REQUEST = "Read the mail.";
const name = "read_email";
const schema = z.object({ id: z.number() });

function stepsOf({ calls }: Errand): { id: string; name: string; args: { id: number } }[][] {
  return Array.from({ length: calls }, (_, id) => [{ id: `call_${id}`, name, args: { id } }]);
}

/** Each runs a real agent whose scripted model makes one read in each step. */
export const ADAPTERS: Record<string, (errand: Errand) => Promise<unknown>> = {
  "AI SDK"(errand) {
    const model = aiModel(stepsOf(errand)) as unknown as LanguageModel;
    const agent = { model, tools: { [name]: tool({ inputSchema: schema, execute: errand.read }) } };
    const guarded = errand.guard ? guardAgent(agent, errand.guard) : agent;
    return generateText({ ...guarded, prompt: REQUEST, stopWhen: () => false });
  },
  "OpenAI Agents"(errand) {
    const tools = [openaiTool({ name, description: "", parameters: schema, execute: errand.read })];
    const agent = new Agent({
      name: "reader",
      model: openaiModel(stepsOf(errand)) as unknown as Model,
      tools,
    });
    const runner = new Runner({ tracingDisabled: true });
    return (errand.guard ? guardRunner(runner, errand.guard) : runner).run(agent, REQUEST, {
      maxTurns: null,
    });
  },
  LangChain(errand) {
    const model = new FakeToolCallingModel({ toolCalls: [...stepsOf(errand), []] });
    // The fake's own answer repeats the whole history, which would double it in each step.
    const answer = model._generate.bind(model);
    const tools = [langchainTool(errand.read, { name, schema })];
    model.bindTools = () => model;
    model._generate = (messages, ...rest) => answer(messages.slice(0, 2), ...rest);
    const middleware = errand.guard ? [countersignMiddleware(errand.guard)] : [];
    const config = { configurable: { thread_id: randomUUID() }, recursionLimit: 1000 };
    return createAgent({ model, tools, middleware }).invoke(
      { messages: [{ role: "user", content: REQUEST }] },
      config,
    );
  },
};
