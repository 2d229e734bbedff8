import { randomUUID } from "node:crypto";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer, type IncomingMessage, type Server } from "node:http";
import path from "node:path";
import { text } from "node:stream/consumers";
import { generateText, isStepCount, type LanguageModel, type ModelMessage, type ToolSet } from "ai";
import { Webhook } from "standardwebhooks";
import { type Countersign, StillPending } from "@/sdk/src";
import { guardAgent } from "@/sdk/src/ai-sdk";

export interface Settings {
  agent: { model: LanguageModel; tools: ToolSet };
  countersign: Countersign;
  /** Where paused chats are kept. Nothing else outlives a request. */
  folder: string;
  webhookSecret: string;
}

interface Chat {
  user: string;
  messages: ModelMessage[];
}

/** A worker that can stop at any time between a chat's request and its approval. */
export function createWorker({ agent, countersign, folder, webhookSecret }: Settings): {
  ask(user: string, request: string): Promise<void>;
  webhooks: Server;
} {
  const webhook = new Webhook(webhookSecret);
  const fileOf = (thread: string): string => path.join(folder, `${encodeURIComponent(thread)}.json`);

  // One piece of work at a time, so that a decision cannot overtake the storing of its chat.
  let last: Promise<unknown> = Promise.resolve();
  function inTurn(work: () => Promise<void>): Promise<void> {
    const done = last.then(work);
    last = done.catch(() => {});
    return done;
  }

  async function advance(thread: string, { user, messages }: Chat): Promise<void> {
    const result = await generateText({
      ...guardAgent(agent, { countersign, principal: { id: user }, thread, whenPending: "interrupt" }),
      messages,
      stopWhen: isStepCount(10),
    });
    // These answers only let the run go on. Whether a tool runs is the server's word.
    const content = result.content
      .filter((part) => part.type === "tool-approval-request")
      .map(({ approvalId }) => ({ type: "tool-approval-response", approvalId, approved: true }) as const);
    if (content.length === 0) return rmSync(fileOf(thread), { force: true });
    const paused: Chat = {
      user,
      messages: [...messages, ...result.responseMessages, { role: "tool", content }],
    };
    writeFileSync(fileOf(thread), JSON.stringify(paused));
  }

  async function resume(thread: string): Promise<void> {
    if (!existsSync(fileOf(thread))) return;
    try {
      await advance(thread, JSON.parse(readFileSync(fileOf(thread), "utf8")));
    } catch (error) {
      // Another call of the same step still waits, and its decision will come here too.
      if (!(error instanceof StillPending)) throw error;
    }
  }

  async function receive(request: IncomingMessage): Promise<void> {
    const event = webhook.verify(await text(request), request.headers as Record<string, string>);
    const { type, data } = event as { type: string; data: { thread?: string | null } };
    const { thread } = data;
    if (type === "call.decided" && thread) await inTurn(() => resume(thread));
  }

  return {
    ask: (user, content) =>
      inTurn(() => advance(randomUUID(), { user, messages: [{ role: "user", content }] })),
    // Countersign sends the event again after a failure.
    webhooks: createServer((request, response) =>
      receive(request).then(
        () => response.end(),
        (error: Error) => response.writeHead(500).end(error.message),
      ),
    ),
  };
}
