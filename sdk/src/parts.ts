import { createHash } from "node:crypto";
import { OPAQUE, slicesOf } from "./result-text.js";
import type { PartInput } from "./wire.js";

/** What one request may carry in parts, beside a call's arguments. */
export const BATCH_BYTES = 6.5 * 1024 * 1024;
/** Half of a session's quota. */
export const RECORDED_BYTES = 16 * 1024 * 1024;

export function digest(text: string): string {
  return createHash("sha256").update(text).digest("base64url");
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
  const texts = slicesOf(content);
  const slices = isTooLarge ? [described(part)] : [];
  for (const text of isTooLarge ? texts.slice(0, 1) : texts) {
    slices.push({
      ...part,
      id: slices.length === 0 ? id : `${id.slice(0, 240)}#${slices.length + 1}`,
      content: text,
      authority: "untrusted_data",
    });
  }
  return slices;
}
