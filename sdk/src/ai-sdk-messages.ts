import { inspect, types } from "node:util";
import type { FilePart, ModelMessage, ToolResultPart } from "ai";
import { filePiece, type Message, type Piece, toolPiece } from "./history.js";

export type Output = ToolResultPart["output"];

type ContentPart = Exclude<ModelMessage["content"], string>[number];

/** For a value of no known shape, which may be one that JSON cannot hold. */
export function anyPiece(source: string | undefined, value: unknown): Piece {
  try {
    return toolPiece(source, value);
  } catch {
    return toolPiece(source, inspect(value, { depth: null, maxArrayLength: null, maxStringLength: null }));
  }
}

function attachedPiece(data: FilePart["data"], mediaType: string | undefined, name = "attachment"): Piece {
  if (
    typeof data === "string" ||
    data instanceof URL ||
    ArrayBuffer.isView(data) ||
    types.isArrayBuffer(data)
  )
    return filePiece(data, mediaType, name);
  const tagged = data as Extract<FilePart["data"], { type: string }>;
  if (tagged.type === "data") return filePiece(tagged.data, mediaType, name);
  if (tagged.type === "url") return filePiece(tagged.url, mediaType, name);
  if (tagged.type === "text") return toolPiece(name, tagged.text);
  // The id of a file that only the provider can read.
  return { ...toolPiece(name, data), media_type: mediaType?.slice(0, 256) };
}

export function outputPieces(tool: string, output: Output): Piece[] {
  switch (output.type) {
    case "execution-denied":
      return output.reason ? [toolPiece(tool, output.reason)] : [];
    // Version 7 puts the error's name before its message, and a refusal is known by its message.
    case "error-text":
      return [toolPiece(tool, output.value.replace(/^Error: /, ""))];
    case "content":
      return output.value.map((item) => {
        if ("data" in item) return attachedPiece(item.data, item.mediaType, tool);
        return toolPiece(tool, item.type === "text" ? item.text : item);
      });
    default:
      return [toolPiece(tool, Object.hasOwn(output, "value") ? output.value : output)];
  }
}

function partPieces(part: ContentPart, role: ModelMessage["role"]): Piece[] {
  switch (part.type) {
    case "text":
    case "reasoning":
    case "reasoning-file":
    case "tool-call":
    case "tool-approval-request":
    // A denial's reason comes again as the call's result.
    case "tool-approval-response":
      return [];
    case "tool-result":
      return outputPieces(part.toolName, part.output);
    case "image":
      return [attachedPiece(part.image, part.mediaType ?? "image/*")];
    // A file in the model's own message is one that it made.
    case "file":
      return role === "assistant" ? [] : [attachedPiece(part.data, part.mediaType, part.filename)];
    // Such as a provider's own compaction of the history, or a kind that a later version adds.
    default:
      return [toolPiece("provider content", part)];
  }
}

/** A part that is not what its type promises is still something that the model may have read. */
function piecesOfAny(part: ContentPart, role: ModelMessage["role"]): Piece[] {
  try {
    return partPieces(part, role);
  } catch {
    return [anyPiece("attachment", part)];
  }
}

/** Whether the history ends in an answer to this call's approval request, so that the run takes the call up again. */
export function isResumed(messages: ModelMessage[], toolCallId: string): boolean {
  const last = messages.at(-1);
  if (last?.role !== "tool") return false;
  if (last.content.some((part) => part.type === "tool-result" && part.toolCallId === toolCallId))
    return false;
  const answered = last.content.flatMap((part) =>
    part.type === "tool-approval-response" ? part.approvalId : [],
  );
  const isAnswered = (part: ContentPart): boolean =>
    part.type === "tool-approval-request" &&
    part.toolCallId === toolCallId &&
    answered.includes(part.approvalId);
  return (
    answered.length > 0 && messages.some(({ content }) => Array.isArray(content) && content.some(isAnswered))
  );
}

/** `catalogs` are the lists of tools that the AI SDK itself has added as user messages. */
export function readMessage(original: ModelMessage, catalogs: ReadonlySet<unknown>): Message {
  const { role, content, summary } = original;
  const parts: ContentPart[] = typeof content === "string" ? [{ type: "text", text: content }] : content;
  const text = parts.flatMap((part) => (part.type === "text" ? part.text : [])).join("\n");
  const pieces = parts.flatMap((part) => piecesOfAny(part, role));
  const calls = parts.flatMap((part) =>
    part.type === "tool-call" ? { id: part.toolCallId, tool: part.toolName, args: part.input ?? {} } : [],
  );
  if (!summary && !catalogs.has(content)) {
    return { role, text, pieces, calls: calls.length > 0 ? calls : undefined, original };
  }
  // Whatever their role says, these are not the user's words, and they can quote anyone's.
  const written = text ? [toolPiece(summary ? "summary" : "tool catalog", text)] : [];
  return { role: "system", pieces: [...written, ...pieces], original };
}
