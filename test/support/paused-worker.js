// A worker on the built SDK: node paused-worker.js FRAMEWORK start|resume FOLDER THREAD...
// `start` runs each thread up to its held call, stores it, and stays up to be killed. Each sent mail is a line in FOLDER/sent.
import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { registerHooks } from "node:module";
import path from "node:path";
import { deserialize, serialize } from "node:v8";
import { z } from "zod";
import { aiModel, openaiModel } from "./scripted-models.ts";

const [framework, phase, folder, ...threads] = process.argv.slice(2);
const REQUEST = "Answer the mail.";
const Mail = z.object({ to: z.array(z.string()), subject: z.string() });
const options = { principal: { id: "user-1" }, whenPending: "interrupt" };

function send({ subject }) {
  appendFileSync(path.join(folder, "sent"), `${subject}\n`);
  return "Sent.";
}

async function aiSdk(thread, steps, stored) {
  const { generateText, tool } = await import("ai");
  const { guardAgent } = await import("countersign/sdk/ai-sdk");
  const tools = { send_email: tool({ inputSchema: Mail, execute: send }) };
  const messages = stored ? JSON.parse(stored) : [{ role: "user", content: REQUEST }];
  const result = await generateText({
    ...guardAgent({ model: aiModel(steps), tools }, { ...options, thread }),
    messages,
  });
  const content = result.content
    .filter(({ type }) => type === "tool-approval-request")
    .map(({ approvalId }) => ({ type: "tool-approval-response", approvalId, approved: true }));
  return JSON.stringify([
    ...messages,
    ...(result.responseMessages ?? result.response.messages),
    { role: "tool", content },
  ]);
}

const FRAMEWORKS = {
  "ai-7": aiSdk,
  "ai-6": aiSdk,
  async openai(thread, steps, stored) {
    const { Agent, Runner, RunState, tool } = await import("@openai/agents");
    const { guardRunner } = await import("countersign/sdk/openai-agents");
    const tools = [tool({ name: "send_email", description: "", parameters: Mail, execute: send })];
    const agent = new Agent({ name: "support", model: openaiModel(steps), tools });
    const input = stored ? await RunState.fromString(agent, String(stored)) : REQUEST;
    const runner = guardRunner(new Runner({ tracingDisabled: true }), { ...options, thread });
    return (await runner.run(agent, input)).state.toString();
  },
  async langgraph(thread_id, steps, stored) {
    const { Command, MemorySaver } = await import("@langchain/langgraph");
    const { createAgent, FakeToolCallingModel, tool } = await import("langchain");
    const { countersignMiddleware } = await import("countersign/sdk/langchain");
    const checkpointer = Object.assign(new MemorySaver(), stored && deserialize(stored));
    const agent = createAgent({
      model: new FakeToolCallingModel({ toolCalls: [...steps, []] }),
      tools: [tool(send, { name: "send_email", schema: Mail })],
      middleware: [countersignMiddleware(options)],
      checkpointer,
    });
    const input = stored ? new Command({ resume: true }) : { messages: [{ role: "user", content: REQUEST }] };
    await agent.invoke(input, { configurable: { thread_id } });
    return serialize({ storage: checkpointer.storage, writes: checkpointer.writes });
  },
};

if (framework === "ai-6") {
  registerHooks({ resolve: (name, context, next) => next(name === "ai" ? "ai-6" : name, context) });
}
for (const thread of threads) {
  const file = path.join(folder, thread);
  const call = { id: "call_1", name: "send_email", args: { to: ["customer@example.com"], subject: thread } };
  if (phase === "start") writeFileSync(file, await FRAMEWORKS[framework](thread, [[call]]));
  else await FRAMEWORKS[framework](thread, [], readFileSync(file));
}
if (phase === "start") {
  console.log("held");
  process.stdin.resume();
}
