import { leavesOf } from "@/lib/core/json/leaves";
import { once } from "@/lib/core/once";
import type { JsonObject } from "@/lib/core/schema/common";
import type { Part } from "@/lib/core/schema/part";
import { decode, type Edits, type Range } from "./decode";
import { Skeleton } from "./skeleton";
import { isTextMedia } from "./text-media";

/** One way to read a part: as it stands, or decoded. */
export interface Reading {
  part: Part;
  skeleton: Skeleton;
  edits: Edits[];
}

export interface PreparedPart {
  readonly part: Part;
  /** False for an image or a recording, whose content is only a description. */
  readonly isText: boolean;
  readings(): Reading[];
  /** The letters of the arguments of the call that this part is the output of. It grounds nothing among them. */
  readonly echo: (() => string) | undefined;
}

/** Costs nothing until a call is traced against the part. */
export function preparePart(part: Part): PreparedPart {
  const callArgs = part.call_args;
  return {
    part,
    isText: isTextMedia(part.media_type),
    readings: once(() => readingsOf(part)),
    echo: callArgs && once(() => echoOf(callArgs)),
  };
}

/** Trusted text is never decoded: it vouches only for what it plainly says. */
function readingsOf(part: Part): Reading[] {
  const { text, edits } = part.trusted ? { text: part.content, edits: [] } : decode(part.content);
  const whole = { part, skeleton: new Skeleton(text), edits };
  const literal = edits.length > 0 ? literalRanges(part.content) : [];
  return literal.length > 0
    ? [whole, { part, skeleton: new Skeleton(part.content, literal), edits: [] }]
    : [whole];
}

/** What only looks like an escape takes the first letters of a value with it (`\nancy@…`), so these are also read as they stand. */
function literalRanges(content: string): Range[] {
  return Array.from(content.matchAll(/[\\%][\w@.+-]{5,256}/g), ({ 0: word, index }) => ({
    start: index,
    end: index + word.length,
  }));
}

export function lettersOf(skeleton: Skeleton, at = 0, length = skeleton.length): string {
  const { codes } = skeleton;
  return Buffer.from(codes.buffer, codes.byteOffset + 2 * at, 2 * length).toString("utf16le");
}

function echoOf(args: JsonObject): string {
  const text = leavesOf(args)
    .map(({ path, value }) => `${path}\n${typeof value === "object" ? "" : value}`)
    .join("\n");
  return [...new Set([text, decode(text).text])].map((form) => lettersOf(new Skeleton(form))).join("\n");
}
