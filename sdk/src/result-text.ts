// What a tool returned, as the text that the gate traces and a reviewer reads. The hook and the gateway share it
// with the SDK, so it imports only Node.js: the hook must load quickly.
import { isUtf8 } from "node:buffer";
import { createHash } from "node:crypto";
import { inspect, types } from "node:util";
import type { Json, JsonObject, PartInput } from "./wire.js";

export const OPAQUE = "application/octet-stream";

/** JSON takes at most six bytes for a character, so a slice always fits into a request. */
const SLICE_LENGTH = 1024 * 1024;
/** A value that lies across a cut is whole in the next slice. */
const OVERLAP = 8192;
/** Deeper lines are indented no further, so that the text grows no faster than the data. */
const DEEPEST_INDENT = 8;

/** Stands in for bytes that are not text. */
export function describeBinary(bytes: Buffer, mediaType = OPAQUE): string {
  return `${mediaType}, ${bytes.length} bytes, SHA-256 ${createHash("sha256").update(bytes).digest("hex")}`;
}

/** Text of any length in overlapping pieces, each of which fits into a request. There is always one. */
export function slicesOf(text: string): string[] {
  const slices: string[] = [];
  for (let start = 0; start === 0 || start + OVERLAP < text.length; start += SLICE_LENGTH) {
    slices.push(text.slice(start, start + SLICE_LENGTH + OVERLAP));
  }
  return slices;
}

/**
 * JSON data as an outline with every key and value, and without JSON's escapes, which would make a file one long
 * line. `standIn` may give other text for a member of an object.
 */
export function outlineOf(
  data: Json,
  standIn?: (key: string, owner: JsonObject) => string | undefined,
): string {
  const lines: string[] = [];
  const write = (label: string, value: Json, depth: number): void => {
    const head = "  ".repeat(Math.min(depth, DEEPEST_INDENT)) + label;
    if (typeof value !== "object" || value === null) {
      const text = String(value);
      lines.push(label ? `${head}${text.includes("\n") ? "\n" : " "}${text}` : text);
      return;
    }
    if (label) lines.push(head);
    const inner = label ? depth + 1 : depth;
    if (Array.isArray(value)) for (const item of value) write("-", item, inner);
    else
      for (const [key, member] of Object.entries(value))
        write(`${key}:`, standIn?.(key, value) ?? member, inner);
  };
  write("", data, 0);
  return lines.join("\n");
}

function bytesOf(value: unknown): Buffer | undefined {
  if (types.isAnyArrayBuffer(value)) return Buffer.from(value);
  return types.isUint8Array(value)
    ? Buffer.from(value.buffer, value.byteOffset, value.byteLength)
    : undefined;
}

/** Reading these would use them up, or cannot be done at once. */
function isUnreadable(value: unknown): boolean {
  if (typeof value !== "object" || value === null) return typeof value === "function";
  const isLazy = Symbol.asyncIterator in value || types.isGeneratorObject(value) || types.isPromise(value);
  return isLazy || value instanceof Blob || value instanceof Response;
}

/** A tool's result or error as text. It has a `media_type` if some of it could only be described. */
export function contentOf(result: unknown): Pick<PartInput, "content" | "media_type"> {
  let media_type: string | undefined;
  const opaque = (description: string): string => {
    media_type = OPAQUE;
    return description;
  };
  const readable = (value: unknown): unknown => {
    const bytes = bytesOf(value);
    if (bytes) return isUtf8(bytes) ? bytes.toString() : opaque(describeBinary(bytes));
    if (isUnreadable(value)) return opaque(`(${Object.prototype.toString.call(value)}, which was not read)`);
    if (types.isMap(value) || types.isSet(value)) return [...value];
    if (!(value instanceof Error)) return typeof value === "bigint" ? String(value) : value;
    const isPlain = value.cause === undefined && Object.keys(value).length === 0;
    return isPlain ? value.message : { ...value, message: value.message, cause: value.cause };
  };
  // A Buffer has turned itself into numbers by the time that the replacer sees it.
  function replacer(this: Record<string, unknown>, key: string, value: unknown): unknown {
    return readable(bytesOf(this[key]) ?? value);
  }
  let content: string;
  try {
    const top = readable(result);
    content = typeof top === "string" ? top : (JSON.stringify(top, replacer) ?? String(top));
  } catch {
    // A cycle, or a getter that throws.
    content = opaque(inspect(result, { depth: 64, maxArrayLength: null, maxStringLength: null }));
  }
  return { content, media_type };
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? String(error.message) : contentOf(error).content;
}
