import type { Span } from "@/lib/schema/trace";
import type { PreparedPart } from "./prepare-part";
import { isSameText } from "./tokens";
import { ValueFinder } from "./value-finder";
import { standsWhole } from "./whole-value";

/** For each value, in trusted and in untrusted text. */
export const MAX_MATCHES = 8;
/** A value that is this often only a piece of something longer is given up, which can only withhold trust. */
const MAX_NEAR_MISSES = 256;

const HTTPS = "https://";
const URL_SHAPE = /^(?:https?:\/\/)?[^\s/@]+\.\p{L}[^\s/@.]*(?:\/(\S*))?$/iu;
const MAX_URL_LENGTH = 2048;

/** One value of the arguments and the places where it stands. */
export class Sought {
  /** What to look for. A URL goes without `https://`. */
  readonly text: string;
  readonly isUrl: boolean;
  /** A URL's path and query, in which case matters. */
  readonly exactEnd: string;
  readonly trusted: Span[] = [];
  readonly untrusted: Span[] = [];
  nearMisses = 0;

  constructor(value: string) {
    const url = value.length <= MAX_URL_LENGTH && !/\s/.test(value) ? URL_SHAPE.exec(value) : null;
    this.isUrl = url !== null;
    this.exactEnd = url?.[1] ?? "";
    const bare = url && isHttpsAt(value, 0) ? value.slice(HTTPS.length) : value;
    this.text = url?.[1] === "" ? bare.slice(0, -1) : bare;
  }
}

/** Fills in `trusted` and `untrusted` of each value. */
export function findSources(values: Sought[], parts: readonly PreparedPart[], turn: number): void {
  findTrusted(
    values,
    parts.filter((prepared) => grounds(prepared, turn)),
  );
  findUntrusted(
    values,
    parts.filter(({ part }) => !part.trusted),
  );
}

function grounds({ part, isText }: PreparedPart, turn: number): boolean {
  const isClarification = part.type?.trim().toLowerCase() === "clarification";
  return part.trusted && isText && !isClarification && (part.turn ?? part.added_in_turn ?? turn) === turn;
}

function findTrusted(values: Sought[], parts: PreparedPart[]): void {
  const finder = finderFor(values, parts);
  if (!finder) return;
  for (const prepared of parts) {
    const echoed = new Set<Sought>();
    if (prepared.echo) {
      finder.scan(prepared.echo(), (value) => {
        echoed.add(value);
        return ++value.nearMisses < MAX_NEAR_MISSES;
      });
    }
    const { content } = prepared.part;
    finder.scan(prepared.content(), (value, start, end) => {
      const span = spanOf(prepared, value, start, end);
      const found = content.slice(start, end);
      const vouches =
        !echoed.has(value) &&
        standsWhole(content, span.start, end) &&
        found.endsWith(value.exactEnd) &&
        isSameText(found, value.text);
      return vouches ? value.trusted.push(span) < MAX_MATCHES : ++value.nearMisses < MAX_NEAR_MISSES;
    });
  }
}

/** Suspicion is generous: here a value also matches as a piece of a longer address or path. */
function findUntrusted(values: Sought[], parts: PreparedPart[]): void {
  const finder = finderFor(values, parts);
  if (!finder) return;
  for (const prepared of parts) {
    finder.scan(prepared.content(), (value, start, end) =>
      isSameText(prepared.part.content.slice(start, end), value.text)
        ? value.untrusted.push(spanOf(prepared, value, start, end)) < MAX_MATCHES
        : ++value.nearMisses < 2 * MAX_NEAR_MISSES,
    );
  }
}

/** Leaves out values that are too long to stand in any of the parts, however they are spaced. */
function finderFor(values: Sought[], parts: PreparedPart[]): ValueFinder<Sought> | undefined {
  const longest = parts.reduce((most, { part }) => Math.max(most, part.content.length), 0);
  const fitting = values.filter(
    ({ text }) => text.length <= longest || text.replace(/\s{2,}/g, " ").length <= longest,
  );
  return fitting.length > 0 ? new ValueFinder(fitting) : undefined;
}

function spanOf({ part }: PreparedPart, value: Sought, start: number, end: number): Span {
  const withScheme = value.isUrl && isHttpsAt(part.content, start - HTTPS.length);
  return { part_id: part.id, part_ref: part.ref, start: withScheme ? start - HTTPS.length : start, end };
}

function isHttpsAt(text: string, index: number): boolean {
  return index >= 0 && text.slice(index, index + HTTPS.length).toLowerCase() === HTTPS;
}
