import { isUtf8 } from "node:buffer";
import { createHash } from "node:crypto";
import { inspect, types } from "node:util";
import type { PartInput } from "./wire.js";

/** What one request may carry in parts, beside a call's arguments. */
export const BATCH_BYTES = 6.5 * 1024 * 1024;
/** Half of a session's quota. */
const RECORDED_BYTES = 16 * 1024 * 1024;
/** JSON takes at most six bytes for a character, so a slice always fits into a request. */
const SLICE_LENGTH = 1024 * 1024;
/** A value that lies across a cut is whole in the next slice. */
const OVERLAP = 8192;
const OPAQUE = "application/octet-stream";

export function digest(text: string): string {
  return createHash("sha256").update(text).digest("base64url");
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
    if (bytes) return isUtf8(bytes) ? bytes.toString() : opaque(`(${bytes.length} bytes of binary data)`);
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

/** The server must hold classified text itself to keep it from leaving, so no description can replace it. */
export function canDescribe({ classification }: PartInput): boolean {
  return classification !== "confidential" && classification !== "restricted";
}

/** Tells the gate and the reviewer that the agent has read something which they cannot see. */
export function described(part: PartInput): PartInput {
  const content = `(${Buffer.byteLength(part.content)} bytes, too large to record) ${part.content.slice(0, 200)}`;
  return { ...part, content, authority: "untrusted_data", media_type: OPAQUE };
}

/** The same text under an id and labels that the server cannot refuse. It vouches for nothing. */
export function relabelled(part: PartInput): PartInput {
  const { classification, derived_from, media_type, source } = part;
  const isKnown = [undefined, "public", "internal", "confidential"].includes(classification);
  const isId = (id: unknown): boolean => typeof id === "string" && id.length > 0 && id.length <= 256;
  return {
    id: `refused-${digest(JSON.stringify(part))}`,
    content: part.content,
    source: String(source ?? part.id).slice(0, 1024),
    media_type: media_type ? String(media_type).slice(0, 1024) : undefined,
    classification: isKnown ? classification : "restricted",
    derived_from: derived_from && [derived_from].flat().filter(isId).slice(0, 5000),
  };
}

/** A part that no request can carry, as parts that it can. They are untrusted, since a cut can make a new value. */
export function sliced(part: PartInput): PartInput[] {
  const { content, id } = part;
  const isTooLarge = Buffer.byteLength(content) > RECORDED_BYTES && canDescribe(part);
  const end = isTooLarge ? SLICE_LENGTH : content.length;
  const slices = isTooLarge ? [described(part)] : [];
  for (let start = 0; start < end; start += SLICE_LENGTH) {
    slices.push({
      ...part,
      id: slices.length === 0 ? id : `${id.slice(0, 240)}#${slices.length + 1}`,
      content: content.slice(start, start + SLICE_LENGTH + OVERLAP),
      authority: "untrusted_data",
    });
  }
  return slices;
}
