// Claude Code's own record of a conversation. Its format is not documented, so what is not recognised proves nothing.
import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { Json, JsonObject } from "@/lib/core/schema/common";
import type { PartInput } from "@/lib/core/schema/part";
import { isObject } from "./event";
import { ifPresent, nameFor } from "./files";
import { partsOf } from "./tool-result";

/** Where the proof of who wrote a prompt will appear. */
export interface PromptMark {
  transcript: string;
  /** The transcript's length when the prompt arrived. */
  from: number;
}

/** As much as a session holds. Of a longer history, the end is read. */
const MOST_BYTES = 32 * 1024 * 1024;
const POLL_MS = 20;
const SLASH_COMMAND =
  /^(?:<command-message>[^<]*<\/command-message>\s*)?<command-name>([^<]*)<\/command-name>(?:\s*<command-args>(.*)<\/command-args>)?/s;
/** Attachments that hold what files, servers or other hooks say. */
const OUTSIDE_TEXT =
  /file|directory|instructions|memory|resource|selected_lines|diagnostics|^hook_additional/;

/** The whole lines from a byte offset on, and where they end. */
export function readEntries(file: string, from: number): { entries: JsonObject[]; end: number } {
  const descriptor = ifPresent(() => openSync(file, "r"));
  if (descriptor === undefined) return { entries: [], end: 0 };
  try {
    const { size } = fstatSync(descriptor);
    const start = Math.max(Math.min(from, size), size - MOST_BYTES);
    const bytes = Buffer.alloc(size - start);
    readSync(descriptor, bytes, 0, bytes.length, start);
    const length = bytes.lastIndexOf("\n") + 1;
    return { entries: bytes.toString("utf8", 0, length).split("\n").flatMap(entryIn), end: start + length };
  } finally {
    closeSync(descriptor);
  }
}

function entryIn(line: string): JsonObject[] {
  try {
    return line ? [JSON.parse(line)].filter(isObject) : [];
  } catch {
    return [];
  }
}

function blocksOf({ message }: JsonObject): JsonObject[] {
  const content = isObject(message) ? message.content : undefined;
  if (typeof content === "string") return [{ type: "text", text: content }];
  return Array.isArray(content) ? content.filter(isObject) : [];
}

function textOf(entry: JsonObject): string {
  return blocksOf(entry)
    .flatMap(({ text }) => (typeof text === "string" ? text : []))
    .join("\n");
}

/** The prompt that an entry records, if it does, and whether a person typed it. */
function promptIn(entry: JsonObject): { text: Json | undefined; isTyped: boolean } | undefined {
  const { type, attachment, promptSource } = entry;
  const isHuman = ({ origin }: JsonObject): boolean => isObject(origin) && origin.kind === "human";
  if (entry.isSidechain) return undefined;
  // A prompt that arrives during a turn is queued, and then attached to that turn.
  if (type === "queue-operation")
    return { text: entry.content, isTyped: typeof entry.typedUuid === "string" };
  if (isObject(attachment) && attachment.type === "queued_command")
    return { text: attachment.prompt, isTyped: isHuman(attachment) };
  if (type !== "user") return undefined;
  const text = textOf(entry);
  // A suggestion that the user accepted is the model's text, and has another source.
  if (promptSource !== undefined)
    return { text, isTyped: promptSource === "typed" || promptSource === "queued" };
  const [, name, args = ""] = SLASH_COMMAND.exec(text) ?? [];
  if (name === undefined) return { text, isTyped: false };
  return { text: `${name} ${args}`, isTyped: isHuman(entry) && !entry.isMeta };
}

/** Claude Code writes a prompt down a moment after the prompt's hook has run. Only its first entry since then counts. */
export async function wasTyped(prompt: string, mark: PromptMark, waitUntil: number): Promise<boolean> {
  for (;;) {
    const found = readEntries(mark.transcript, mark.from)
      .entries.map(promptIn)
      .find((entry) => typeof entry?.text === "string" && entry.text.trim() === prompt.trim());
    if (found || Date.now() >= waitUntil) return found?.isTyped ?? false;
    await sleep(POLL_MS);
  }
}

function unseenIn(entry: JsonObject, withResults: boolean): [source: string, content: Json][] {
  const { attachment } = entry;
  if (isObject(attachment)) {
    const { type, ...content } = attachment;
    if (type === "hook_success") return content.content ? [["another hook", content.content]] : [];
    return OUTSIDE_TEXT.test(String(type)) ? [[`attached ${type}`, content]] : [];
  }
  if (entry.type !== "user") return [];
  const text = textOf(entry);
  if (/^<(bash|local-command)-std/.test(text)) return [["the user's command", text]];
  if (entry.isMeta && text)
    return [[entry.invokedSkill || entry.sourceToolUseID ? "skill" : "Claude Code", text]];
  const results = withResults ? blocksOf(entry).filter(({ type }) => type === "tool_result") : [];
  return results.map(({ content = "" }) => ["an earlier tool result", content]);
}

/** What reached the model without passing a hook. `withResults` adds tool results, for a history that it never saw. */
export function unseenParts(entries: JsonObject[], withResults: boolean): PartInput[] {
  return entries
    .flatMap((entry) => unseenIn(entry, withResults))
    .flatMap(([source, content]) =>
      // Named by content, so that hooks which read the same lines store them once.
      partsOf(content, { id: `context-${nameFor(JSON.stringify([source, content]))}`, source }),
    );
}
