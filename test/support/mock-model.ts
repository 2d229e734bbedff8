import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import type { Json, JsonObject } from "@/lib/core/schema/common";

export interface ToolStep {
  tool: string;
  input: JsonObject;
}

/** One reply of the model: a tool use, several at once, or the text that ends its turn. */
export type Step = ToolStep | ToolStep[] | string;

interface Block {
  type: string;
  text?: string;
  tool_use_id?: string;
  content?: string | Block[];
  is_error?: boolean;
}

export interface ModelRequest {
  model: string;
  stream?: boolean;
  tools?: { name: string }[];
  system?: Json;
  messages: { role: string; content: string | Block[] }[];
}

export interface StepResult extends ToolStep {
  text: string;
  isError: boolean;
}

export interface MockModel {
  url: string;
  /** Adds replies. Each request that offers tools takes the next one, or "Done." if none is left. */
  play(...steps: Step[]): void;
  /** The requests that offered tools, of subagents too. */
  requests: ModelRequest[];
  /** What the model was told of each tool use, in order. */
  results: StepResult[];
  close(): Promise<void>;
}

function textOf(content: Block["content"] = ""): string {
  return typeof content === "string" ? content : content.map((block) => block.text ?? "").join("\n");
}

function reply(response: ServerResponse, { model, stream }: ModelRequest, content: JsonObject[]): void {
  const stop_reason = content[0]?.type === "tool_use" ? "tool_use" : "end_turn";
  const usage = { input_tokens: 1, output_tokens: 1 };
  const message = { id: `msg_${randomUUID()}`, type: "message", role: "assistant", model, usage };
  response.setHeader("content-type", stream ? "text/event-stream" : "application/json");
  if (!stream) return void response.end(JSON.stringify({ ...message, content, stop_reason }));
  const send = (type: string, fields: object = {}): boolean =>
    response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}\n\n`);
  send("message_start", { message: { ...message, content: [] } });
  for (const [index, block] of content.entries()) {
    const [empty, delta] =
      block.type === "text"
        ? [{ text: "" }, { type: "text_delta", text: block.text }]
        : [{ input: {} }, { type: "input_json_delta", partial_json: JSON.stringify(block.input) }];
    send("content_block_start", { index, content_block: { ...block, ...empty } });
    send("content_block_delta", { index, delta });
    send("content_block_stop", { index });
  }
  send("message_delta", { delta: { stop_reason }, usage });
  send("message_stop");
  response.end();
}

/** The Messages API on loopback, answering from a script. As a proxy it refuses everything. */
export async function startMockModel(...script: Step[]): Promise<MockModel> {
  const requests: ModelRequest[] = [];
  const results: StepResult[] = [];
  const unanswered = new Map<string, ToolStep>();

  function nextContent(request: ModelRequest): JsonObject[] {
    // Titles and summaries are asked for without tools.
    if (!request.tools?.length) return [{ type: "text", text: "Done." }];
    requests.push(request);
    for (const block of request.messages.flatMap(({ content }) => (Array.isArray(content) ? content : []))) {
      const step = unanswered.get(block.tool_use_id ?? "");
      if (step) results.push({ ...step, text: textOf(block.content), isError: block.is_error === true });
      unanswered.delete(block.tool_use_id ?? "");
    }
    const next = script.shift() ?? "Done.";
    if (typeof next === "string") return [{ type: "text", text: next }];
    return [next].flat().map((step) => {
      const id = `toolu_${randomUUID().replaceAll("-", "")}`;
      unanswered.set(id, step);
      return { type: "tool_use", id, name: step.tool, input: step.input };
    });
  }

  const server = createServer(async (request, response) => {
    const isMessage = URL.parse(request.url ?? "", "http://mock")?.pathname === "/v1/messages";
    const body = isMessage && ((await json(request).catch(() => undefined)) as ModelRequest | undefined);
    if (body) reply(response, body, nextContent(body));
    else response.writeHead(404).end("{}");
  });
  server.on("connect", (_, socket) => socket.on("error", () => {}).end("HTTP/1.1 403 Forbidden\r\n\r\n"));
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    play: (...steps) => void script.push(...steps),
    requests,
    results,
    async close() {
      server.close().closeAllConnections();
      await once(server, "close");
    },
  };
}
