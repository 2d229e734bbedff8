import { leavesOf } from "@/lib/json/leaves";
import type { JsonObject } from "@/lib/schema/common";
import type { Part } from "@/lib/schema/part";
import { forEachToken } from "./tokens";

/** The tokens of a text, packed since they are kept for as long as the session is. */
export interface Searchable {
  hashes: Int32Array;
  /** One more than `hashes`: the last is the length of the text. */
  starts: Int32Array;
}

export interface PreparedPart {
  readonly part: Part;
  /** False for an image or a recording, whose content is only a description. */
  readonly isText: boolean;
  content(): Searchable;
  /** The arguments of the call that this part is the output of. It grounds nothing that they hold. */
  readonly echo: (() => Searchable) | undefined;
  hasHiddenCharacters(): boolean;
}

const TEXT_MEDIA =
  /^\s*(?:$|text\/|message\/|application\/(?:[\w.-]+\+|x-)?(?:json|ndjson|xml|yaml|toml|javascript|sql)\b)/i;
/** Zero-width, bidirectional override and tag characters. Joiners are left out: emoji and Persian need them. */
const HIDDEN = /[\u200b\u202d\u202e\u2060-\u2064\u{e0000}-\u{e007f}]/u;

/** Costs nothing until a call is traced against the part. */
export function preparePart(part: Part): PreparedPart {
  const callArgs = part.call_args;
  return {
    part,
    isText: TEXT_MEDIA.test(part.media_type ?? ""),
    content: once(() => searchable(part.content)),
    echo: callArgs && once(() => searchable(textOf(callArgs))),
    hasHiddenCharacters: once(() => hasHiddenCharacters(part.content)),
  };
}

export function hasHiddenCharacters(text: string): boolean {
  return HIDDEN.test(text);
}

function searchable(text: string): Searchable {
  const hashes = new Int32Array(text.length);
  const starts = new Int32Array(text.length + 1);
  let count = 0;
  forEachToken(text, (hash, start) => {
    hashes[count] = hash;
    starts[count++] = start;
  });
  starts[count] = text.length;
  return { hashes: hashes.slice(0, count), starts: starts.slice(0, count + 1) };
}

function textOf(args: JsonObject): string {
  return leavesOf(args)
    .map(({ path, value }) => `${path}\n${typeof value === "object" ? "" : value}`)
    .join("\n");
}

function once<Value>(compute: () => Value): () => Value {
  let value: Value | undefined;
  return () => {
    value ??= compute();
    return value;
  };
}
