import path from "node:path";
import { parseStrictJson } from "@/lib/core/json/parse-strict";
import type { Json, JsonObject } from "@/lib/core/schema/common";

// Checked by hand: loading Zod would take longer than the rest of the hook.

export interface ToolUse {
  id: string;
  tool: string;
  input: JsonObject;
  cwd: string;
  /** The folder in which Claude Code was started. */
  root?: string;
  transcript?: string;
  /** Where Claude Code keeps this session's scratch files, long outputs and memory. */
  ownFolders?: string[];
}

export const EDITORS = ["Edit", "Write", "NotebookEdit"];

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
  // Else a rounded number would be approved in place of the one that runs.
  if (event.hook_event_name === "PreToolUse") parseStrictJson(text);
  return event;
}

export function textField(event: JsonObject, name: string): string {
  const value = optionalText(event, name);
  if (!value) throw new Error(`The event has no ${name}.`);
  return value;
}

export function optionalText(event: JsonObject, name: string): string | undefined {
  const value = event[name];
  return typeof value === "string" && value !== "" ? value : undefined;
}

function ownFolders(transcript: string): string[] {
  const { dir, name: session } = path.parse(transcript);
  const temporary = path.join("/tmp", `claude-${process.getuid?.()}`, path.basename(dir), session);
  return [path.join(dir, "memory"), path.join(dir, session, "tool-results"), temporary];
}

export function readToolUse(event: JsonObject): ToolUse {
  const input = event.tool_input;
  if (!isObject(input)) throw new Error("The event's tool_input is not an object.");
  const transcript = optionalText(event, "transcript_path");
  return {
    id: textField(event, "tool_use_id"),
    tool: textField(event, "tool_name"),
    input,
    cwd: path.resolve(textField(event, "cwd")),
    root: optionalText(event, "session_root_dir"),
    transcript,
    ownFolders: transcript ? ownFolders(transcript) : [],
  };
}
