import { types } from "node:util";
import type { FilePart, ModelMessage, ToolResultPart } from "ai";
import { filePiece, type Message, type Piece, toolPiece } from "./history.js";

export type Output = ToolResultPart["output"];

type ContentPart = Exclude<ModelMessage["content"], string>[number];

function attachedPiece(data: FilePart["data"], mediaType: string, name = "attachment"): Piece {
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
  return { ...toolPiece(name, data), media_type: mediaType.slice(0, 256) };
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
      return [toolPiece(tool, output.value)];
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

/** `catalogs` are the lists of tools that the AI SDK itself has added as user messages. */
export function readMessage(original: ModelMessage, catalogs: ReadonlySet<unknown>): Message {
  const { role, content, summary } = original;
  const parts: ContentPart[] = typeof content === "string" ? [{ type: "text", text: content }] : content;
  const text = parts.flatMap((part) => (part.type === "text" ? part.text : [])).join("\n");
  const pieces = parts.flatMap((part) => partPieces(part, role));
  if (!summary && !catalogs.has(content)) return { role, text, pieces, original };
  // Whatever their role says, these are not the user's words, and they can quote anyone's.
  const written = text ? [toolPiece(summary ? "summary" : "tool catalog", text)] : [];
  return { role: "system", pieces: [...written, ...pieces], original };
}
