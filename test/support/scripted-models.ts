// Node.js loads this file as it is, in processes that must start fast, so it imports nothing of ours.
import { ReadableStream } from "node:stream/web";

/** A tool call, or something else in the model's answer, in the framework's own form. */
export type Move = { name: string; args: unknown; id?: string } | { part: object };

/** The OpenAI SDK would otherwise send each run to its makers. */
process.env.OPENAI_AGENTS_DISABLE_TRACING = "1";

/** For the OpenAI Agents SDK. It makes the moves of each step in turn, and then says "Done." */
export function openaiModel(steps: Move[][]) {
  const script = [...steps];
  const getResponse = async () => ({
    id: "response",
    usage: { requests: 1, inputTokens: 0, outputTokens: 0, totalTokens: 0 },
    output: script.shift()?.map((move) => {
      if ("part" in move) return move.part;
      const { name, args, id = crypto.randomUUID() } = move;
      const text = typeof args === "string" ? args : JSON.stringify(args);
      return { type: "function_call", callId: id, name, arguments: text, status: "completed" };
    }) ?? [
      {
        type: "message",
        role: "assistant",
        status: "completed",
        content: [{ type: "output_text", text: "Done." }],
      },
    ],
  });
  async function* getStreamedResponse() {
    yield { type: "response_done", response: await getResponse() };
  }
  return { getResponse, getStreamedResponse };
}

/** The same for the AI SDK, in the specification that versions 6 and 7 both take. */
export function aiModel(steps: Move[][]) {
  const script = [...steps];
  const doGenerate = async () => {
    const moves = script.shift();
    const content = moves?.map((move) => {
      if ("part" in move) return move.part;
      const { name, args, id = crypto.randomUUID() } = move;
      return { type: "tool-call", toolCallId: id, toolName: name, input: JSON.stringify(args) };
    });
    const finishReason = { unified: moves ? "tool-calls" : "stop", raw: undefined };
    return {
      content: content ?? [],
      finishReason,
      usage: { inputTokens: {}, outputTokens: {} },
      warnings: [],
    };
  };
  const doStream = async () => {
    const { content, ...end } = await doGenerate();
    return { stream: ReadableStream.from([...content, { type: "finish", ...end }]) };
  };
  const supportedUrls = { "*/*": [/./] };
  return {
    specificationVersion: "v3",
    provider: "mock",
    modelId: "mock",
    supportedUrls,
    doGenerate,
    doStream,
  };
}
