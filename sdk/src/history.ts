import { createHash } from "node:crypto";
import { unescape as percentDecoded } from "node:querystring";
import type { OpenTurn, PartInput } from "./index.js";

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
  /** The framework's own object, which tells apart runs that have no thread. */
  original: object;
}

/** The system prompts that the developer vouches for. */
export type System = string | readonly string[] | undefined;

export type Turn = OpenTurn & { intent_id: string };

const REPLAYED_TURNS = 20;

export function digest(...values: unknown[]): string {
  return createHash("sha256").update(JSON.stringify(values)).digest("hex").slice(0, 32);
}

function sortKeys(_key: string, value: unknown): unknown {
  if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}

/** The same for a piece as a tool returned it and as it comes back, also from a database that reorders keys. */
export function markOf({ content, isJson, media_type, source, uri }: Piece): string {
  return digest(source, isJson ? JSON.stringify(JSON.parse(content), sortKeys) : content, media_type, uri);
}

/** The id ends in the piece's mark, by which any process can tell that the session holds it. */
export function partOf({ isJson: _, ...piece }: Piece, id: string, mark: string): PartInput {
  return { ...piece, id: `${id}-${mark}` };
}

/** A refusal comes back in the history, and is no outsider's text. It can quote the model, so only its mark is kept. */
export function refusalPart(mark: string): PartInput {
  return { ...partOf({ content: "", source: "refusal" }, "refusal", mark), authority: "developer" };
}

export function markInId(id: string): string {
  return id.slice(id.lastIndexOf("-") + 1);
}

export function toolPiece(tool: string | undefined, value: unknown): Piece {
  const source = tool?.slice(0, 256) || "tool";
  if (typeof value === "string") return { content: value, source };
  return { content: JSON.stringify(value ?? null), source, isJson: true };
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

/** What the agent last said before the user's message at `index`, unless the user has spoken since. */
function repliedTo(messages: Message[], index: number): string | undefined {
  const last = messages
    .slice(0, index)
    .findLast(({ role, text }) => role === "user" || (role === "assistant" && text?.trim()));
  return last?.role === "assistant" ? last.text : undefined;
}

/** The newest user message, after those that came since the last tool result and so have no turn yet. */
export function turnsToOpen(messages: Message[]): Turn[] {
  const newest = messages.findLastIndex(({ role }) => role === "user");
  const lastResult = messages.findLastIndex(({ role }, index) => role === "tool" && index < newest);
  return [...messages.entries()]
    .filter(([index, { role }]) => role === "user" && index > lastResult)
    .slice(-REPLAYED_TURNS)
    .map(([index, { id, text }]) => {
      const replying_to = repliedTo(messages, index);
      // In a history that is cut to a fixed length, each "Yes" has the same index.
      const intent_id = id ? digest(id, text) : digest(index, text, replying_to);
      return { intent: text || "(a message without text)", intent_id, replying_to };
    });
}

export function turnWithoutUser(messages: Message[]): Turn {
  const intent_id = digest(messages[0]?.text, messages[0]?.pieces);
  return { intent: "(no user message in the history)", intent_id, trigger: "external" };
}

function promptsOf(system: System): string[] {
  return [system ?? []].flat().filter((prompt) => prompt.trim());
}

export function systemParts(system: System): PartInput[] {
  return promptsOf(system).map((content) => ({
    id: `system-${digest(content)}`,
    content,
    source: "system prompt",
    authority: "system",
  }));
}

/** Applications put retrieved documents into prompts, so one that was only found is outside text. */
export function unvouched(found: string | undefined, system: System): Piece[] {
  const text = found?.trim();
  if (!found || !text || promptsOf(system).some((prompt) => prompt.trim() === text)) return [];
  return [{ content: found, source: "system prompt" }];
}

/** All that the model has read but for the user's words, its own, and the prompts that the developer vouches for. */
export function outsidePieces(messages: Message[], system: System): Piece[] {
  return messages.flatMap(({ role, text, pieces }) =>
    role === "system" ? [...unvouched(text, system), ...pieces] : pieces,
  );
}
