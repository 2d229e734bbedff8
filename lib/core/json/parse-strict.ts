import { AppError, fieldError } from "@/lib/core/errors";
import { LIMITS } from "@/lib/core/limits";
import { withMarks } from "./exact-json";
import { keepsItsDigits } from "./exact-number";
import { childPath } from "./pointer";
import { type Oddity, scan } from "./scan";

/** The request body is one level of its own around the arguments. */
const MAX_DEPTH = LIMITS.nesting + 1;
const EXACT_ZONES = new Set(["args", "facts"]);
/** Exact arithmetic costs as much as a number has digits when it is written out. */
const LONGEST_NUMBER = 400;
const HUGE_EXPONENT = /e[+-]?0*[1-9]\d{3}/i;

/**
 * `JSON.parse` that refuses repeated keys, numbers that it would round, and deep nesting.
 * With `isExact`, such a number under `args` or `facts` is kept, as a marked string.
 */
export function parseStrictJson(text: string, mostContainers?: number, isExact = false): unknown {
  const marks: Oddity[] = [];
  let ambiguity: AppError | undefined;
  const options = { mostDepth: MAX_DEPTH, mostContainers, zones: isExact ? EXACT_ZONES : undefined };
  const brokenAt = scan(text, options, (oddity) => {
    const { kind, start, end, isInZone } = oddity;
    if (ambiguity || kind === "proto_key") return;
    const literal = text.slice(start, end);
    if (kind === "marked") marks.push(oddity);
    else if (kind === "repeated_key") ambiguity = refusal(oddity, "This key is repeated");
    else if (!isInZone) {
      if (!keepsItsDigits(literal))
        ambiguity = refusal(oddity, "This number would lose digits as a double; send it as a string");
    } else if (literal.length > LONGEST_NUMBER || HUGE_EXPONENT.test(literal)) {
      ambiguity = refusal(
        oddity,
        `A number may have ${LONGEST_NUMBER} characters, and an exponent of up to 999`,
      );
    } else marks.push(oddity);
  });
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    throw malformed(text, (error as SyntaxError).message, brokenAt ?? text.length);
  }
  if (ambiguity) throw ambiguity;
  return marks.length > 0 ? JSON.parse(withMarks(text, marks)) : value;
}

/** The engine gives a position for some faults only; for the others it quotes the text, which must not be passed on. */
function malformed(text: string, engineMessage: string, brokenAt: number): AppError {
  const stated = /^(.*?)(?: in JSON)? at position (\d+)(?: \(line \d+ column \d+\))?$/.exec(engineMessage);
  const position = stated ? Number(stated[2]) : brokenAt;
  const cause = stated?.[1] ?? (position < text.length ? "Unexpected character" : "Unexpected end");
  return new AppError("malformed", `This is not valid JSON. ${cause} at position ${position}.`);
}

function refusal({ open }: Oddity, message: string): AppError {
  return fieldError(open.reduce((path, { at }) => childPath(path, at), "").toWellFormed(), message);
}
