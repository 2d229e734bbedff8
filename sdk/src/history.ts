import { createHash } from "node:crypto";
import { unescape as percentDecoded } from "node:querystring";
import { writeExact } from "./exact-json.js";
import type { PartInput } from "./index.js";

/** A part before it has an id and an authority. */
export interface Piece extends Pick<PartInput, "content" | "source" | "media_type" | "uri"> {
  /** Set if `content` was written here from a value. */
  isJson?: true;
}

/** A framework's message, reduced to what provenance needs. */
export interface Message {
  role: "system" | "user" | "assistant" | "tool";
  id?: string;
  /** What its author wrote. */
  text?: string;
  /** What came from elsewhere: tool results and attached files. */
  pieces: Piece[];
  /** On an assistant's message: the tools that it called. They tell a deliberate repeat from a retry. */
  calls?: { id?: string; tool: string; args: unknown }[];
  /** The framework's own object, which tells apart runs that have no thread. */
  original: object;
}

/** The system prompts that the developer vouches for. */
export type System = string | readonly string[] | undefined;

export function digest(...values: unknown[]): string {
  return createHash("sha256").update(JSON.stringify(values)).digest("hex").slice(0, 32);
}

export function toolPiece(tool: string | undefined, value: unknown): Piece {
  const source = tool?.slice(0, 256) || "tool";
  if (typeof value === "string") return { content: value, source };
  return { content: JSON.stringify(value ?? null, writeExact), source, isJson: true };
}

/** A text file is sent as its text, and any other as a description. `data` is bytes, base64 or a URL. */
export function filePiece(data: unknown, mediaType = "application/octet-stream", name = "attachment"): Piece {
  const file = { source: name.slice(0, 256), media_type: mediaType.slice(0, 256) };
  const text = data instanceof URL ? data.href : data;
  if (typeof text === "string" && /^(?!data:)[a-z][a-z\d+.-]*:/i.test(text)) {
    return { ...file, content: text, uri: text.slice(0, 8192) };
  }
  const bytes =
    typeof text === "string" ? decodeInline(text) : Buffer.from((text ?? []) as ArrayLike<number>);
  if (/^text(\/|$)|[/+](json|xml|yaml)\b/i.test(mediaType)) {
    return { source: file.source, content: bytes.toString() };
  }
  return { ...file, content: `${file.source} (${file.media_type}, ${bytes.length} bytes)` };
}

function decodeInline(text: string): Buffer {
  const header = /^data:[^,]*,/i.exec(text)?.[0] ?? "";
  const body = text.slice(header.length);
  return header && !/;base64,$/i.test(header)
    ? Buffer.from(percentDecoded(body))
    : Buffer.from(body, "base64");
}

export function promptsOf(system: System): string[] {
  return [system ?? []].flat().filter((prompt) => prompt.trim());
}

/** Applications put retrieved documents into prompts, so one that was only found is outside text. */
export function unvouched(found: string | undefined, system: System): Piece[] {
  const text = found?.trim();
  if (!found || !text || promptsOf(system).some((prompt) => prompt.trim() === text)) return [];
  return [{ content: found, source: "system prompt" }];
}
