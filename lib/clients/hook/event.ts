import path from "node:path";
import type { Json, JsonObject } from "@/lib/core/schema/common";

// Checked by hand: loading Zod would take longer than the rest of the hook.

export interface ToolUse {
  id: string;
  tool: string;
  input: JsonObject;
  cwd: string;
}

export function isObject(value: Json | undefined): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function parseEvent(text: string): JsonObject {
  let event: Json;
  try {
    event = JSON.parse(text);
  } catch {
    throw new Error("The event on standard input is not JSON.");
  }
  if (!isObject(event)) throw new Error("The event on standard input is not a JSON object.");
  return event;
}

export function textField(event: JsonObject, name: string): string {
  const value = event[name];
  if (typeof value !== "string" || value === "") throw new Error(`The event has no ${name}.`);
  return value;
}

export function readToolUse(event: JsonObject): ToolUse {
  const input = event.tool_input;
  if (!isObject(input)) throw new Error("The event's tool_input is not an object.");
  return {
    id: textField(event, "tool_use_id"),
    tool: textField(event, "tool_name"),
    input,
    cwd: path.resolve(textField(event, "cwd")),
  };
}
