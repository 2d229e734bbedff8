import { scalarText } from "@/lib/core/json/exact-json";
import { childPath } from "@/lib/core/json/pointer";
import type { Range } from "@/lib/core/provenance/decode";
import type { PreparedPart } from "@/lib/core/provenance/prepare-part";
import type { Json, JsonObject } from "@/lib/core/schema/common";
import { type ClassifiedParts, classifyParts } from "./classify-parts";
import { findCopied } from "./copied-text";
import { findCredentials, findPrivateKeys } from "./credentials";
import type { OwnDetector } from "./data-policy";
import { BUILT_IN, type Detector, type Found, UNSURE } from "./detectors";
import { findNumbers } from "./numbers";
import { MOST_MATCHES } from "./own-pattern";
import { readingsOf } from "./readings";

/** Nothing that a built-in detector knows by its shape is shorter. */
const SHORTEST_SECRET = 9;

/** A stretch of one of a text's readings. */
export interface Find extends Range {
  detector: Detector;
  reading: number;
  bytes: number;
}

/** A key or a value of the arguments. */
export interface Piece {
  readings: string[];
  /** The pointer to the value, or to the object that has the key. */
  path: string;
  isKey: boolean;
  /** The nearest key above it. */
  key: Piece | undefined;
  finds?: Find[];
}

/** Holds no secret, so all of it may be shown. */
export interface Finding {
  detector: Detector;
  /** Stops short of any key that is itself a finding. */
  path: string;
  /** Whether the find is in a key of the object at `path`, or somewhere below such a key. */
  isInside: boolean;
  bytes: number;
}

export interface Scan {
  findings: Finding[];
  /** What these detectors found, never more than the values hold. */
  bytes(counts: (detector: Detector) => boolean): number;
  /** The detectors that gave up before they could rule a find out. */
  unfinished: Detector[];
}

function piecesOf(args: JsonObject): Piece[] {
  const pieces: Piece[] = [];
  const add = (text: string, path: string, isKey: boolean, key: Piece | undefined): Piece => {
    const piece = { readings: readingsOf(text), path, isKey, key };
    pieces.push(piece);
    return piece;
  };
  const visit = (value: Json | undefined, path: string, key: Piece | undefined): void => {
    if (typeof value === "string" || typeof value === "number") add(scalarText(value), path, false, key);
    else if (Array.isArray(value))
      for (const [index, item] of value.entries()) visit(item, `${path}/${index}`, key);
    else if (value && typeof value === "object") {
      for (const name of Object.keys(value))
        visit(value[name], childPath(path, name), add(name, path, true, key));
    }
  };
  visit(args, "", undefined);
  return pieces;
}

function note(piece: Piece, find: Find): void {
  piece.finds ??= [];
  piece.finds.push(find);
}

function noting(piece: Piece, reading: number, id: keyof typeof UNSURE): Found {
  return (start, end, bytes, isUnsure) =>
    note(piece, { detector: (isUnsure ? UNSURE : BUILT_IN)[id], reading, start, end, bytes });
}

function findShapes(piece: Piece, reading: number, patterns: OwnDetector[]): void {
  const text = piece.readings[reading] as string;
  for (const pattern of patterns) {
    for (const [index, { text: match, start }] of pattern.matches(text).entries()) {
      // What follows the last match that is looked for may hold more.
      const end = index === MOST_MATCHES - 1 ? text.length : start + match.length;
      note(piece, { detector: pattern, reading, start, end, bytes: Buffer.byteLength(match) });
    }
  }
  if (text.length < SHORTEST_SECRET) return;
  const label = piece.key?.readings[0] ?? "";
  findCredentials(text, label, noting(piece, reading, "credential"));
  findPrivateKeys(text, noting(piece, reading, "private_key"));
  findNumbers(text, label, (id, bytes, range) =>
    note(piece, { detector: BUILT_IN[id], reading, ...range, bytes }),
  );
}

/** Returns the detectors that could not finish. */
function findClassified(pieces: Piece[], parts: ClassifiedParts): Detector[] {
  const passages = pieces
    .flatMap((piece) =>
      piece.readings.map((text, reading) => ({
        piece,
        reading,
        text,
        continues: reading === 0 && !piece.isKey,
      })),
    )
    .sort((a, b) => Number(b.continues) - Number(a.continues));
  return findCopied(passages, parts).flatMap(({ level, copies, isComplete }) => {
    for (const { passage, ...copy } of copies) {
      const { piece, reading } = passages[passage] as (typeof passages)[number];
      note(piece, { detector: BUILT_IN[level], reading, ...copy });
    }
    return isComplete ? [] : [BUILT_IN[level]];
  });
}

/** The keys and values of the arguments in order, each key before its value, with what was found in them. */
export function searchArgs(
  args: JsonObject,
  patterns: OwnDetector[],
  parts: readonly PreparedPart[],
): { pieces: Piece[]; unfinished: Detector[] } {
  const pieces = piecesOf(args);
  for (const piece of pieces) {
    for (let reading = 0; reading < piece.readings.length; reading++) findShapes(piece, reading, patterns);
  }
  const classified = classifyParts(parts);
  return { pieces, unfinished: classified ? findClassified(pieces, classified) : [] };
}

/** Readings show the same secret again, so the one that shows most counts. */
function bytesOf({ finds = [], readings }: Piece): [Detector, number][] {
  const sums = new Map<Detector, number[]>();
  for (const { detector, reading, bytes } of finds) {
    const byReading = sums.get(detector) ?? readings.map(() => 0);
    byReading[reading] = (byReading[reading] ?? 0) + bytes;
    sums.set(detector, byReading);
  }
  return Array.from(sums, ([detector, byReading]) => [detector, Math.max(1, ...byReading)]);
}

function placeOf(piece: Piece): Pick<Finding, "path" | "isInside"> {
  let outermost = piece;
  for (let { key } = piece; key; key = key.key) if (key.finds) outermost = key;
  return { path: outermost.path, isInside: outermost.isKey };
}

/** Looks for sensitive data in every key and value of a call's arguments. */
export function scanArgs(args: JsonObject, patterns: OwnDetector[], parts: readonly PreparedPart[]): Scan {
  const { pieces, unfinished } = searchArgs(args, patterns, parts);
  const flagged = pieces.filter((piece) => piece.finds).map((piece) => ({ ...piece, bytes: bytesOf(piece) }));
  return {
    findings: flagged.flatMap((piece) =>
      piece.bytes.map(([detector, bytes]) => ({ detector, bytes, ...placeOf(piece) })),
    ),
    bytes: (counts) =>
      flagged.reduce((total, { bytes, readings: [text = ""] }) => {
        const found = bytes.reduce((sum, [detector, size]) => sum + (counts(detector) ? size : 0), 0);
        return total + Math.min(found, Buffer.byteLength(text));
      }, 0),
    unfinished,
  };
}
