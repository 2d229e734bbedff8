import { AppError, fieldError } from "@/lib/core/errors";
import { LIMITS } from "@/lib/core/limits";
import { keepsItsDigits } from "./exact-number";
import { childPath } from "./pointer";

/** The request body is one level of its own around the arguments. */
const MAX_DEPTH = LIMITS.nesting + 1;
const SCALAR = /-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?|true|false|null/y;

/** An open array (no `keys`) or object, and the member that is being read. */
interface Container {
  keys: Set<string> | undefined;
  at: string | number;
}

interface Findings {
  /** The first thing that two parsers would read differently. */
  ambiguity?: AppError;
  /** Where the scan met something that is not JSON. */
  brokenAt?: number;
}

/** `JSON.parse` that refuses repeated keys, numbers that it would round, and deep nesting. */
export function parseStrictJson(text: string, mostContainers: number = Number.POSITIVE_INFINITY): unknown {
  const { ambiguity, brokenAt = text.length } = scan(text, mostContainers);
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    throw malformed(text, (error as SyntaxError).message, brokenAt);
  }
  if (ambiguity) throw ambiguity;
  return value;
}

/** The engine gives a position for some faults only; for the others it quotes the text, which must not be passed on. */
function malformed(text: string, engineMessage: string, brokenAt: number): AppError {
  const stated = /^(.*?)(?: in JSON)? at position (\d+)(?: \(line \d+ column \d+\))?$/.exec(engineMessage);
  const position = stated ? Number(stated[2]) : brokenAt;
  const cause = stated?.[1] ?? (position < text.length ? "Unexpected character" : "Unexpected end");
  return new AppError("malformed", `This is not valid JSON. ${cause} at position ${position}.`);
}

/** One pass over the structure. It gives up only on text that `JSON.parse` refuses too. */
function scan(text: string, mostContainers: number): Findings {
  const open: Container[] = [];
  let inner: Container | undefined;
  let ambiguity: AppError | undefined;
  let previous = ":";
  let containers = 0;
  for (let index = 0; index < text.length; index++) {
    const char = text.charAt(index);
    if (char === " " || char === "\n" || char === "\r" || char === "\t") continue;
    if (char === '"') {
      const end = closingQuote(text, index);
      if (end < 0) return {};
      if (inner?.keys && previous !== ":") {
        const key = readKey(text, index, end);
        if (key === undefined) return { brokenAt: index };
        inner.at = key;
        if (inner.keys.has(key)) ambiguity ??= refusal(open, "This key is repeated");
        inner.keys.add(key);
      }
      index = end;
    } else if (char === "{" || char === "[") {
      if (open.length === MAX_DEPTH) {
        throw new AppError(
          "too_large",
          `The JSON is nested deeper than the limit of ${LIMITS.nesting} levels.`,
        );
      }
      // Two characters of text become some sixty bytes of heap.
      if (++containers > mostContainers)
        throw new AppError(
          "too_large",
          `The JSON holds more than the limit of ${mostContainers} lists and objects.`,
        );
      inner = { keys: char === "{" ? new Set() : undefined, at: 0 };
      open.push(inner);
    } else if (char === "," || char === ":" || char === "}" || char === "]") {
      if (previous === "," || previous === ":" || (previous === "[" && char !== "]"))
        return { brokenAt: index };
      if (char === "}" || char === "]") {
        open.pop();
        inner = open.at(-1);
      } else if (typeof inner?.at === "number") inner.at++;
    } else {
      SCALAR.lastIndex = index;
      if (!SCALAR.test(text)) return { brokenAt: index };
      const end = SCALAR.lastIndex;
      if (char <= "9" && !keepsItsDigits(text.slice(index, end))) {
        ambiguity ??= refusal(open, "This number would lose digits as a double; send it as a string");
      }
      index = end - 1;
    }
    previous = char;
  }
  return { ambiguity };
}

function closingQuote(text: string, opening: number): number {
  let quote = text.indexOf('"', opening + 1);
  while (quote > 0) {
    let before = quote - 1;
    while (text[before] === "\\") before--;
    if ((quote - before) % 2 === 1) break;
    quote = text.indexOf('"', quote + 1);
  }
  return quote;
}

function readKey(text: string, opening: number, closing: number): string | undefined {
  const key = text.slice(opening + 1, closing);
  if (!key.includes("\\")) return key;
  try {
    return JSON.parse(`"${key}"`) as string;
  } catch {
    return undefined;
  }
}

function refusal(open: Container[], message: string): AppError {
  return fieldError(open.reduce((path, { at }) => childPath(path, at), "").toWellFormed(), message);
}
