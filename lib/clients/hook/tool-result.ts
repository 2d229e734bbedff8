import { randomUUID } from "node:crypto";
import type { Json, JsonObject } from "@/lib/core/schema/common";
import type { PartInput } from "@/lib/core/schema/part";
import { pickFields } from "@/sdk/src/fields";
import { describeBinary, outlineOf, slicesOf } from "@/sdk/src/result-text";
import { isObject } from "./event";

/** Claude Code gives images and sound as base64, which would fill the session and tell a reviewer nothing. */
function describeMedia(key: string, owner: JsonObject): string | undefined {
  const value = owner[key];
  const isMedia = ["image", "audio", "base64"].some((type) => owner.type === type);
  if (key !== "base64" && !(key === "data" && isMedia)) return undefined;
  if (typeof value !== "string" || /[^\w+/=]/.test(value)) return undefined;
  return describeBinary(Buffer.from(value, "base64"));
}

/** Untrusted parts for data of any size. */
export function partsOf(data: Json, labels: Pick<PartInput, "id" | "source" | "uri" | "type">): PartInput[] {
  return slicesOf(outlineOf(data, describeMedia)).map((slice, index) => ({
    ...labels,
    id: `${labels.id}-${index + 1}`,
    content: slice.toWellFormed(),
    authority: "tool_output",
  }));
}

/** Asks nothing of the event: the tool has run, and whatever the model saw must be recorded. */
export function resultParts(event: JsonObject): PartInput[] {
  const input = isObject(event.tool_input) ? event.tool_input : {};
  const uri = input.file_path ?? input.url;
  return partsOf(event.tool_response ?? event.error ?? "", {
    id: `result-${randomUUID()}`,
    source: String(event.tool_name ?? "tool").slice(0, 256),
    ...(typeof uri === "string" && { uri: uri.slice(0, 8192) }),
    ...(event.tool_name === "AskUserQuestion" && { type: "clarification" }),
  });
}

/** An MCP tool's result with only the policy's `fields`. What is not JSON records is withheld. */
export function keepFields(result: Json | undefined, fields: string[]): Json {
  const kept = (text: Json | undefined): string => {
    try {
      return pickFields(typeof text === "string" ? text : "", fields);
    } catch (error) {
      return (error as Error).message;
    }
  };
  if (!Array.isArray(result)) return kept(typeof result === "string" ? result : JSON.stringify(result));
  return result.map((block) => ({ type: "text", text: kept(isObject(block) ? block.text : undefined) }));
}
