import { childPath } from "@/lib/core/json/pointer";
import type { PreparedPart } from "@/lib/core/provenance/prepare-part";
import type { Json, JsonObject } from "@/lib/core/schema/common";
import { type ClassifiedParts, classifyParts } from "./classify-parts";
import { findCopied } from "./copied-text";
import { credentialBytes, privateKeyBytes } from "./credentials";
import type { OwnDetector } from "./data-policy";
import { BUILT_IN, type Detector } from "./detectors";
import { findNumbers } from "./numbers";
import { readingsOf } from "./readings";

/** Nothing that a built-in detector knows by its shape is shorter. */
const SHORTEST_SECRET = 9;

/** A key or a value of the arguments. */
interface Piece {
  readings: string[];
  /** The pointer to the value, or to the object that has the key. */
  path: string;
  isKey: boolean;
  /** The nearest key above it. */
  key: Piece | undefined;
  bytes?: Map<Detector, number>;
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
    if (typeof value === "string" || typeof value === "number") add(String(value), path, false, key);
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

/** Readings show the same secret again, so the one that shows most counts. */
function note(piece: Piece, detector: Detector, bytes: number): void {
  if (bytes === 0) return;
  piece.bytes ??= new Map();
  piece.bytes.set(detector, Math.max(bytes, piece.bytes.get(detector) ?? 0));
}

function findShapes(piece: Piece, text: string, patterns: OwnDetector[]): void {
  for (const pattern of patterns) {
    const matches = pattern.matches(text);
    if (matches.length > 0) note(piece, pattern, Buffer.byteLength(matches.join("")) || 1);
  }
  if (text.length < SHORTEST_SECRET) return;
  const label = piece.key?.readings[0] ?? "";
  note(piece, BUILT_IN.credential, credentialBytes(text, label));
  note(piece, BUILT_IN.private_key, privateKeyBytes(text));
  const sums = { card: 0, kr_rrn: 0, us_ssn: 0 };
  findNumbers(text, label, (id, bytes) => {
    sums[id] += bytes;
    note(piece, BUILT_IN[id], sums[id]);
  });
}

/** Returns the detectors that could not finish. */
function findClassified(pieces: Piece[], parts: ClassifiedParts): Detector[] {
  const passages = pieces
    .flatMap((piece) =>
      piece.readings.map((text, layer) => ({ piece, text, continues: layer === 0 && !piece.isKey })),
    )
    .sort((a, b) => Number(b.continues) - Number(a.continues));
  return findCopied(passages, parts).flatMap(({ level, bytes, isComplete }) => {
    for (const [index, { piece }] of passages.entries()) note(piece, BUILT_IN[level], bytes.get(index) ?? 0);
    return isComplete ? [] : [BUILT_IN[level]];
  });
}

function placeOf(piece: Piece): Pick<Finding, "path" | "isInside"> {
  let outermost = piece;
  for (let { key } = piece; key; key = key.key) if (key.bytes) outermost = key;
  return { path: outermost.path, isInside: outermost.isKey };
}

/** Looks for sensitive data in every key and value of a call's arguments. */
export function scanArgs(args: JsonObject, patterns: OwnDetector[], parts: readonly PreparedPart[]): Scan {
  const pieces = piecesOf(args);
  for (const piece of pieces) for (const text of piece.readings) findShapes(piece, text, patterns);
  const classified = classifyParts(parts);
  const unfinished = classified ? findClassified(pieces, classified) : [];
  const flagged = pieces.filter((piece) => piece.bytes);
  return {
    findings: flagged.flatMap((piece) =>
      Array.from(piece.bytes ?? [], ([detector, bytes]) => ({ detector, bytes, ...placeOf(piece) })),
    ),
    bytes: (counts) =>
      flagged.reduce((total, { bytes = [], readings: [text = ""] }) => {
        const found = [...bytes].reduce((sum, [detector, size]) => sum + (counts(detector) ? size : 0), 0);
        return total + Math.min(found, Buffer.byteLength(text));
      }, 0),
    unfinished,
  };
}
