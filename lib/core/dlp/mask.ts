import { lowerAscii } from "@/lib/core/egress/destination";
import { type Range, sourceOf } from "@/lib/core/provenance/decode";
import type { PreparedPart } from "@/lib/core/provenance/prepare-part";
import type { Json, JsonObject } from "@/lib/core/schema/common";
import { findCredentials, findPrivateKeys } from "./credentials";
import type { OwnDetector } from "./data-policy";
import { BUILT_IN, type Detector, type Found } from "./detectors";
import { findNumbers } from "./numbers";
import { MOST_MATCHES } from "./own-pattern";
import { readingsOf, tracedReadingsOf } from "./readings";
import { type Find, type Piece, searchArgs } from "./scan-args";

/** The detectors take asterisks for a placeholder. The length says nothing of the secret's. */
export const MASK = "********";

/** Masking one secret can bare another, so it is repeated. After so many rounds a text is masked whole. */
const CAREFUL_ROUNDS = 3;
/** A policy's pattern can match the mask itself. After so many rounds a value is emptied, and a key removed. */
const MASKING_ROUNDS = 5;

/** Each echo costs a pass through the text, and a shorter one would mask ordinary words. */
const MOST_ECHOES = 16;
const ECHO_LENGTH = { least: 6, most: 128 };

const ENCODED = /[\w+/=-]/;
const LINE_OF_KEY = /^\s*(?=.{16}|.*=)[A-Za-z\d+/]+={0,2}\s*$/;

type Place = Pick<Find, "reading" | "start" | "end">;

/** Where finds stand in the text as it was written: in order, and apart. One in an encoded run takes the whole run. */
function rangesOf(text: string, finds: Place[]): Range[] {
  const readings = finds.some(({ reading }) => reading > 0) ? tracedReadingsOf(text) : [];
  const traced = finds
    .filter(({ start, end }) => start < end)
    .map((find) => {
      const reading = readings[find.reading] ?? { text, edits: [] };
      const { start, end } = sourceOf(reading.edits, find);
      return { start, end, isEncoded: end - start !== find.end - find.start };
    })
    .sort((a, b) => a.start - b.start);
  const ranges: Range[] = [];
  for (let { start, end, isEncoded } of traced) {
    const last = ranges.at(-1);
    const covered = last?.end ?? 0;
    if (end < covered) continue;
    while (isEncoded && start > covered && ENCODED.test(text.charAt(start - 1))) start--;
    while (isEncoded && ENCODED.test(text.charAt(end))) end++;
    if ((text.codePointAt(end - 1) ?? 0) > 0xffff) end++;
    if (last && start <= covered) last.end = end;
    else ranges.push({ start, end });
  }
  return ranges;
}

function cover(text: string, finds: Place[], maskOf: (secret: string) => string): string {
  let [masked, copied] = ["", 0];
  for (const { start, end } of rangesOf(text, finds)) {
    masked += text.slice(copied, start) + maskOf(text.slice(start, end));
    copied = end;
  }
  return masked + text.slice(copied);
}

/** By the index of a piece, what takes its place. Null removes a key with its value. */
type Changes = Map<number, string | null>;

/** Goes through the arguments in the order of their pieces. */
function applied(args: JsonObject, changes: Changes): JsonObject {
  let index = 0;
  const visit = (value: Json | undefined): Json | undefined => {
    if (typeof value === "string" || typeof value === "number") return changes.get(index++) ?? value;
    if (typeof value !== "object" || value === null) return value;
    if (Array.isArray(value)) return value.map(visit) as Json[];
    const taken = new Set(Object.keys(value));
    let copies = 1;
    const entries = Object.entries(value).flatMap(([key, member]) => {
      const masked = changes.get(index++);
      const inner = visit(member);
      if (masked === null) return [];
      if (masked === undefined || masked === key) return [[key, inner]];
      let free = masked;
      while (taken.has(free)) free = `${masked} (${++copies})`;
      taken.add(free);
      return [[free, inner]];
    });
    return Object.fromEntries(entries);
  };
  return visit(args) as JsonObject;
}

function changesFor(pieces: Piece[], refuses: (detector: Detector) => boolean, round: number): Changes {
  const changes: Changes = new Map();
  let followsKey = false;
  for (const [index, { readings, finds: all, isKey }] of pieces.entries()) {
    const [text = ""] = readings;
    const finds = all?.filter(({ detector }) => refuses(detector)) ?? [];
    // In a list of a private key's lines, the detector knows only the first.
    const isLineOfKey: boolean = followsKey && !isKey && LINE_OF_KEY.test(text);
    followsKey = isLineOfKey || (!isKey && finds.some(({ detector }) => detector === BUILT_IN.private_key));
    if (isLineOfKey) changes.set(index, MASK);
    else if (finds.length === 0) continue;
    else if (round < CAREFUL_ROUNDS)
      changes.set(
        index,
        cover(text, finds, () => MASK),
      );
    else if (round < MASKING_ROUNDS) changes.set(index, MASK);
    else changes.set(index, isKey ? null : "");
  }
  return changes;
}

/** A search that gave up rules out no value. The keys get another search once the values are out of its way. */
function maskUnchecked(pieces: Piece[], changes: Changes): void {
  const unmasked = [...pieces.entries()].filter(([, { readings }]) => readings[0] && readings[0] !== MASK);
  const values = unmasked.filter(([, { isKey }]) => !isKey);
  for (const [index] of values.length > 0 ? values : unmasked)
    if (changes.get(index) !== "") changes.set(index, MASK);
}

/**
 * The arguments with all that a refusing detector finds masked, in values and in keys. A masked number becomes a
 * string. Returns `args` itself if there is nothing to mask. `applies` leaves out detectors that a tool is exempt from.
 */
export function maskArgs(
  args: JsonObject,
  patterns: OwnDetector[],
  parts: readonly PreparedPart[],
  applies: (detector: Detector) => boolean = () => true,
): JsonObject {
  const refuses = (detector: Detector): boolean => detector.action === "deny" && applies(detector);
  const refusing = patterns.filter(refuses);
  let masked = args;
  for (let round = 0; round < 2 * MASKING_ROUNDS; round++) {
    const { pieces, unfinished } = searchArgs(masked, refusing, parts);
    const changes = changesFor(pieces, refuses, round);
    if (unfinished.some(refuses)) maskUnchecked(pieces, changes);
    if (changes.size === 0) return masked;
    masked = applied(masked, changes);
  }
  return {};
}

/** As `maskArgs`, for one free text. */
export function maskText(
  text: string,
  patterns: OwnDetector[],
  parts: readonly PreparedPart[],
  applies?: (detector: Detector) => boolean,
): string {
  return (maskArgs({ "": text }, patterns, parts, applies)[""] as string | undefined) ?? "";
}

/**
 * A detector for the very secrets in these arguments, if they hold any. Some are known only by what stands beside
 * them, such as a password in a URL, and may be repeated without that.
 */
export function echoesOf(args: JsonObject, applies: (detector: Detector) => boolean): OwnDetector[] {
  const secrets = new Set<string>();
  for (const { readings, finds = [] } of searchArgs(args, [], []).pieces) {
    for (const { detector, reading, start, end } of finds) {
      const fits = end - start >= ECHO_LENGTH.least && end - start <= ECHO_LENGTH.most;
      if (fits && secrets.size < MOST_ECHOES && detector.action === "deny" && applies(detector))
        secrets.add(lowerAscii((readings[reading] as string).slice(start, end)));
    }
  }
  const matches: OwnDetector["matches"] = (written) => {
    const text = lowerAscii(written);
    const found = [...secrets].flatMap((secret) => {
      const starts: number[] = [];
      for (let at = text.indexOf(secret); at >= 0; at = text.indexOf(secret, at + secret.length))
        if (starts.push(at) === MOST_MATCHES) break;
      return starts.map((start) => ({ text: secret, start }));
    });
    return found.sort((a, b) => a.start - b.start).slice(0, MOST_MATCHES);
  };
  // No pattern's id has a space, so no exemption names this one.
  return secrets.size > 0 ? [{ id: "an echo", finds: "a secret again", action: "deny", matches }] : [];
}

function starred(secret: string): string {
  return secret.replace(/[^\r\n]+/g, (line) => "*".repeat(line.length));
}

/**
 * Masks credentials and private keys with an asterisk for each code unit, so that offsets and lines still hold.
 * `numbers` adds card and identity numbers.
 */
export function maskCredentials(text: string, { numbers = false }: { numbers?: boolean } = {}): string {
  let masked = text;
  for (let round = 0; round <= CAREFUL_ROUNDS; round++) {
    const finds: Place[] = [];
    const written = new Set<string>();
    for (const [reading, decoded] of readingsOf(masked).entries()) {
      const found: Found = (start, end) => {
        const secret = decoded.slice(start, end);
        if (reading === 0) written.add(secret);
        // Tracing a long text is slow. Should the same secret also stand there encoded, the next round finds it.
        else if (written.has(secret)) return;
        finds.push({ reading, start, end });
      };
      findCredentials(decoded, "", found);
      findPrivateKeys(decoded, found);
      if (numbers) findNumbers(decoded, "", (_, bytes, { start, end }) => found(start, end, bytes));
    }
    const next = cover(masked, finds, starred);
    if (next === masked) return masked;
    masked = next;
  }
  return starred(text);
}
