// A source is stored as it was sent, since tracing needs it, and masked each time that a person reads it.
import { EXCERPT_LENGTH } from "@/lib/core/limits";
import type { Part } from "@/lib/core/schema/part";
import type { Detector } from "./detectors";
import { maskArgs, maskCredentials } from "./mask";

/** A part, or as much of one as is shown. */
export type Source = Pick<Part, "content"> & Partial<Part>;

/** `credentials` also covers private keys, `numbers` adds card and identity numbers, and `excerpt` is as `numbers`. */
export type Masking = "credentials" | "numbers" | "excerpt";

const LABELS = ["id", "source", "type", "uri", "media_type", "owner", "intent_id", "replying_to"] as const;
/** The pieces of a secret that is written with spaces reach no further back. */
const LONGEST_SPACED = 80;
/** Quotes and the letters of other scripts end a word too, as not all text has spaces. */
const WORD = /(?:[a-zA-Z]|[^\s"'<>\p{L}])+/gu;
const PLAIN_WORD = /^(?:\(?[A-Z]?[a-z]+\p{P}?|[^\w]*\*)$/u;

/** No detector knows the first half of a secret, so a text that was cut ends at its last plain word. */
function withoutLooseEnd(text: string): string {
  let end = text.length;
  for (const { 0: word, index } of [...text.matchAll(WORD)].reverse()) {
    const wordEnd = index + word.length;
    const isApart = text.slice(wordEnd, end).trim() !== "" || text.length - wordEnd > LONGEST_SPACED;
    if (isApart || PLAIN_WORD.test(word)) break;
    end = index;
  }
  return text.slice(0, end);
}

/** The excerpt of a text, of which `start` may be only the beginning if it is as long as an excerpt. */
export function maskExcerpt(start: string, isCut = start.length >= EXCERPT_LENGTH): string {
  const masked = maskCredentials(start, { numbers: true });
  return (isCut ? withoutLooseEnd(masked) : masked).slice(0, EXCERPT_LENGTH).replace(/[\ud800-\udbff]$/, "");
}

/** A rationale or an outcome's summary. Neither is ever run, and both are short. */
export function maskRemark(text: string): string {
  return maskCredentials(text, { numbers: true });
}

/** Twice an excerpt, so that the detectors see the end of nearly any secret that begins in one. */
export const EXCERPT_SEARCHED = 2 * EXCERPT_LENGTH;

/** The fields that change. For an excerpt, `content` is a stored one or the first `EXCERPT_SEARCHED` characters. */
export function maskSource(source: Source, masking: Masking): Partial<Part> {
  const numbers = masking !== "credentials";
  const mask = (text: string): string => maskCredentials(text, { numbers });
  const applies = ({ id }: Detector): boolean => numbers || id === "credential" || id === "private_key";
  const { content, derived_from, call_args } = source;
  const isCut = content.length === EXCERPT_LENGTH || content.length === EXCERPT_SEARCHED;
  const changes: Partial<Part> = {};
  const note = <Field extends keyof Part>(field: Field, value: Part[Field] | undefined): void => {
    if (value !== source[field]) changes[field] = value;
  };
  note("content", masking === "excerpt" ? maskExcerpt(content, isCut) : mask(content));
  for (const label of LABELS) note(label, source[label] && mask(source[label]));
  note("call_args", call_args && maskArgs(call_args, [], [], applies));
  if (derived_from?.some((id) => mask(id) !== id)) changes.derived_from = derived_from.map(mask);
  return changes;
}
