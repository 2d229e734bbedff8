import { randomUUID } from "node:crypto";
import type { JsonObject } from "@/lib/core/schema/common";
import type { PartInput } from "@/lib/core/schema/part";
import { describeBinary, outlineOf, slicesOf } from "@/sdk/src/result-text";
import { isObject } from "./event";

export interface ToolResult {
  parts: PartInput[];
  outcome?: { call_id: string; ok: boolean };
}

/** Claude Code gives images and sound as base64, which would fill the session and tell a reviewer nothing. */
function describeMedia(key: string, owner: JsonObject): string | undefined {
  const value = owner[key];
  const isMedia = ["image", "audio", "base64"].some((type) => owner.type === type);
  if (key !== "base64" && !(key === "data" && isMedia)) return undefined;
  if (typeof value !== "string" || /[^\w+/=]/.test(value)) return undefined;
  return describeBinary(Buffer.from(value, "base64"));
}

/** Asks nothing of the event: the tool has run, and whatever the model saw must be recorded. */
export function resultParts(event: JsonObject): PartInput[] {
  const text = outlineOf(event.tool_response ?? event.error ?? "", describeMedia);
  const input = isObject(event.tool_input) ? event.tool_input : {};
  const uri = input.file_path ?? input.url;
  const id = randomUUID();
  return slicesOf(text).map((slice, index) => ({
    id: `result-${id}-${index + 1}`,
    content: slice.toWellFormed(),
    authority: "tool_output",
    source: String(event.tool_name ?? "tool").slice(0, 256),
    ...(typeof uri === "string" && { uri: uri.slice(0, 8192) }),
    ...(event.tool_name === "AskUserQuestion" && { type: "clarification" }),
  }));
}
