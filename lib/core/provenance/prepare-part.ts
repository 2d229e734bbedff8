import { once } from "@/lib/core/once";
import type { Part } from "@/lib/core/schema/part";
import { decode, type Edits, type Range } from "./decode";
import { Echo } from "./echo";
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
  /** Set on trusted output, which grounds nothing that its call supplied. */
  readonly echo: (() => Echo) | undefined;
}

/** Costs nothing until a call is traced against the part. */
export function preparePart(part: Part): PreparedPart {
  const callArgs = part.call_args;
  return {
    part,
    isText: isTextMedia(part.media_type),
    readings: once(() => readingsOf(part)),
    echo: callArgs && once(() => new Echo(callArgs)),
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
