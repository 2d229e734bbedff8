import { isDeepStrictEqual } from "node:util";
import type { AgentInputItem } from "@openai/agents";
import { filePiece, type Message, type Piece, toolPiece } from "./history.js";

type Fields = Record<string, unknown>;

/** What a tool may return for the model to get as text, an image or a file, and not as JSON. */
export function isContent(value: unknown): value is Fields {
  const { type, text } = Object(value) as Fields;
  return type === "text" ? typeof text === "string" : type === "image" || type === "file";
}

/** A tool in a namespace goes by `namespace.name`. The SDK puts a deferred tool in one of its own name. */
export function qualifiedName(name: string, namespace: unknown): string {
  return namespace && namespace !== name ? `${namespace}.${name}` : name;
}

export function parseArguments(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export function contentPiece(source: string, content: unknown): Piece {
  const part = Object(content) as Fields;
  if (typeof part.text === "string") return toolPiece(source, part.text);
  const file = part.image ?? part.file ?? part.audio;
  const given = { ...part, ...(typeof file === "object" ? file : { data: file }) } as Fields;
  const data = given.data ?? given.url;
  if (typeof data !== "string" && !ArrayBuffer.isView(data)) return toolPiece(source, content);
  const stated = given.mediaType ?? given.mimeType;
  const inline = typeof data === "string" ? /^data:([^;,]+)/i.exec(data)?.[1] : undefined;
  const name = typeof given.filename === "string" ? given.filename : source;
  return filePiece(data, typeof stated === "string" ? stated : inline, name);
}

function readItem(item: AgentInputItem): Omit<Message, "original"> {
  if ("role" in item) {
    const parts = (typeof item.content === "string" ? [{ text: item.content }] : item.content) as Fields[];
    const text = parts.flatMap((part) => (typeof part.text === "string" ? part.text : [])).join("\n");
    if (item.role === "assistant") return { role: "assistant", text, pieces: [] };
    const attached = parts.filter((part) => typeof part.text !== "string");
    const pieces = attached.map((part) => contentPiece("attachment", part));
    return { role: item.role === "user" ? "user" : "system", text, pieces };
  }
  switch (item.type) {
    case "reasoning":
      return { role: "assistant", pieces: [] };
    case "function_call": {
      const tool = qualifiedName(item.name, item.namespace);
      const calls = [{ id: item.callId, tool, args: parseArguments(item.arguments) ?? {} }];
      return { role: "assistant", pieces: [], calls };
    }
    case "function_call_result": {
      const tool = qualifiedName(item.name, item.namespace);
      return { role: "tool", pieces: [item.output].flat().map((part) => contentPiece(tool, part)) };
    }
    // A hosted tool keeps its results in `output` or in `providerData`, as its provider likes.
    case "hosted_tool_call": {
      const results = [item.output, item.providerData].filter(Boolean);
      const pieces = (results.length > 0 ? results : [item]).map((result) => toolPiece(item.name, result));
      return { role: "tool", pieces };
    }
    // Such as a shell's output, a compaction of the history, or a kind that a later version adds.
    default:
      return { role: "tool", pieces: [toolPiece(item.type, item)] };
  }
}

/** Reads one run's items. The SDK copies them for each step, so they are known again by place and value. */
export function itemReader(run: object): (items: AgentInputItem[]) => Message[] {
  const read: { item: AgentInputItem; message: Message }[] = [];
  return (items) =>
    items.map((item, index) => {
      const known = read[index];
      if (known && isDeepStrictEqual(known.item, item)) return known.message;
      const message = { ...readItem(item), original: run };
      read[index] = { item, message };
      return message;
    });
}

/** All of a message as outside text, whoever it claims to be from. */
export function asOutsideText({ text, pieces }: Message, source: string): Piece[] {
  return text ? [toolPiece(source, text), ...pieces] : pieces;
}
