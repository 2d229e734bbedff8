import { randomUUID } from "node:crypto";
import type { Json, JsonObject } from "@/lib/core/schema/common";
import type { PartInput } from "@/lib/core/schema/part";
import { isObject, valuesIn } from "./event";

/** Even if JSON escapes every character, a piece fits in one request. */
const PIECE_LENGTH = 1_000_000;
/** So that a value across a cut is whole in one of the pieces. */
const OVERLAP = 4096;

export interface ToolResult {
  parts: PartInput[];
  outcome?: { call_id: string; ok: boolean };
}

function isEncodedMedia(key: string, value: string, owner: JsonObject): boolean {
  const isMedia = ["image", "audio", "base64"].some((type) => owner.type === type);
  return (key === "base64" || (key === "data" && isMedia)) && !/[^\w+/=]/.test(value);
}

/** Lines for a reviewer to read. As JSON, a file would be one line full of escapes. */
function asText(response: Json): string {
  const lines: string[] = [];
  for (const { key, value, owner } of valuesIn(response)) {
    const text = String(value);
    const shown = isEncodedMedia(key, text, owner) ? "(binary content)" : text;
    lines.push(key ? `${key}:${shown.includes("\n") ? "\n" : " "}${shown}` : shown);
  }
  return lines.join("\n");
}

/** Asks nothing of the event: the tool has run, and whatever the model saw must be recorded. */
export function resultParts(event: JsonObject): PartInput[] {
  const text = asText(event.tool_response ?? event.error ?? "");
  const input = isObject(event.tool_input) ? event.tool_input : {};
  const uri = input.file_path ?? input.url;
  const id = randomUUID();
  const parts: PartInput[] = [];
  for (let start = 0; start === 0 || start + OVERLAP < text.length; start += PIECE_LENGTH - OVERLAP) {
    parts.push({
      id: `result-${id}-${parts.length + 1}`,
      content: text.slice(start, start + PIECE_LENGTH).toWellFormed(),
      authority: "tool_output",
      source: String(event.tool_name ?? "tool").slice(0, 256),
      ...(typeof uri === "string" && { uri: uri.slice(0, 8192) }),
      ...(event.tool_name === "AskUserQuestion" && { type: "clarification" }),
    });
  }
  return parts;
}
