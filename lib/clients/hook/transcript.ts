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
  promptId: string;
  /** The transcript's length when the prompt arrived. */
  from: number;
}

/** As much as a session holds. Of a longer history, the end is read. */
const MOST_BYTES = 32 * 1024 * 1024;
const POLL_MS = 20;
/** Attachments that hold what files, servers or other hooks say. */
const OUTSIDE_TEXT = /file|directory|instructions|memory|resource|selected_lines|diagnostics|^hook_/;

/** The whole lines from a byte offset on, and where they end. */
export function readEntries(file: string, from: number): { entries: JsonObject[]; end: number } {
  const descriptor = ifPresent(() => openSync(file, "r"));
  if (descriptor === undefined) return { entries: [], end: 0 };
  try {
    const { size } = fstatSync(descriptor);
    const start = Math.max(from > size ? 0 : from, size - MOST_BYTES);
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

/** A suggestion that the user accepted is the model's text, and has another `promptSource`. */
function showsTyped(entry: JsonObject, prompt: string): boolean {
  const text = textOf(entry);
  if (entry.promptSource === "typed" || entry.promptSource === "queued") return text.trim() === prompt.trim();
  if (entry.promptSource !== undefined || !isObject(entry.origin) || entry.origin.kind !== "human")
    return false;
  const [, name, args = ""] =
    /<command-name>(.*?)<\/command-name>(?:\s*<command-args>(.*)<\/command-args>)?/s.exec(text) ?? [];
  return name !== undefined && `${name} ${args}`.trim() === prompt.trim();
}

/**
 * Claude Code writes a prompt's entry a moment after the prompt's hook has run. Only the first entry with its id
 * counts, and the agent runs no tool between learning that id and this check.
 */
export async function wasTyped(prompt: string, mark: PromptMark, waitUntil: number): Promise<boolean> {
  for (;;) {
    const { entries } = readEntries(mark.transcript, mark.from);
    const entry = entries.find(
      ({ type, promptId, isSidechain, isMeta }) =>
        type === "user" && promptId === mark.promptId && !isSidechain && !isMeta,
    );
    if (entry || Date.now() >= waitUntil) return entry !== undefined && showsTyped(entry, prompt);
    await sleep(POLL_MS);
  }
}

function unseenIn(entry: JsonObject, withResults: boolean): [source: string, content: Json][] {
  const { attachment } = entry;
  if (isObject(attachment)) {
    const { type, ...content } = attachment;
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
