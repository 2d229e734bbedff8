// A tool's `headline`, such as "Refund {amount} on {order.id}": how it is read, and filled from a call's arguments.

import { isString, stringifyExact } from "@/lib/core/json/exact-json";
import { childPath, valuesAt } from "@/lib/core/json/pointer";
import { formatAmount, isMoneyName } from "@/lib/core/schema/amount";
import type { Json, JsonObject } from "@/lib/core/schema/common";

/** Characters of one value. A longer one loses its middle, since either end may be what tells it apart. */
const VALUE_LENGTH = 60;
const KEPT_END = 20;
const MOST_VALUES = 3;

const BRACES = /\{([^{}]*)\}|[{}]/g;
const DOTTED_PATH = /^[^\s.[\]]+(?: [^\s.[\]]+)*(?:\.[^\s.[\]]+|\[(?:\d+|\*)\])*$/;

export interface Placeholder {
  /** As it stands between the braces. */
  name: string;
  /** A JSON Pointer into the arguments, in which `*` is any index or key. */
  pattern: string;
  offset: number;
}

export interface ParsedHeadline {
  pieces: (string | Placeholder)[];
  /** The first one. What could not be read stays among the pieces as words. */
  problem?: { message: string; offset: number };
}

/** Only `words` are the policy's. A `value` is the agent's text, and must be shown apart from them. */
export type HeadlinePiece =
  { kind: "words" | "missing"; text: string } | { kind: "value"; text: string; path: string; isCut: boolean };

function patternOf(name: string): string | undefined {
  if (name.startsWith("/")) return name;
  return DOTTED_PATH.test(name)
    ? name.match(/[^.[\]]+/g)?.reduce((path, key) => childPath(path, key), "")
    : undefined;
}

function describeFault(template: string, found: string, name: string | undefined): string {
  if (name === "") return "Name an argument between the braces, as in {amount}";
  if (name) return `“${name}” is not the path of an argument. Write it as in {order.id} or {items[0].name}`;
  if (/\{\{.*\}\}/.test(template)) return "Put one pair of braces around an argument, as in {amount}";
  return found === "{" ? "This “{” is never closed" : "This “}” closes nothing";
}

export function parseHeadline(template: string): ParsedHeadline {
  const parsed: ParsedHeadline = { pieces: [] };
  let read = 0;
  for (const { 0: found, 1: inside, index: offset } of template.matchAll(BRACES)) {
    const name = inside?.trim();
    const pattern = name && patternOf(name);
    if (name && pattern) {
      parsed.pieces.push(template.slice(read, offset), { name, pattern, offset });
      read = offset + found.length;
    } else parsed.problem ??= { message: describeFault(template, found, name), offset };
  }
  return { ...parsed, pieces: [...parsed.pieces, template.slice(read)].filter((piece) => piece !== "") };
}

export function placeholdersOf(template: string): Placeholder[] {
  return parseHeadline(template).pieces.filter((piece) => typeof piece !== "string");
}

/** A value as one short line of text. */
export function shortValue(value: Json): { text: string; isCut: boolean } {
  const whole = isString(value) && value.trim() !== "" ? value : stringifyExact(value);
  const isCut = whole.length > VALUE_LENGTH;
  const start = whole.slice(0, VALUE_LENGTH - KEPT_END - 1).replace(/[\ud800-\udbff]$/, "");
  const end = whole.slice(-KEPT_END).replace(/^[\udc00-\udfff]/, "");
  return { text: (isCut ? `${start}…${end}` : whole).replaceAll("\n", "↵"), isCut };
}

function fill({ name, pattern }: Placeholder, args: JsonObject): HeadlinePiece[] {
  const found = valuesAt(args, pattern).flatMap(({ path, value }) =>
    Array.isArray(value) && value.length > 0
      ? value.map((item, index) => ({ path: childPath(path, index), value: item }))
      : { path, value },
  );
  if (found.length === 0) return [{ kind: "missing", text: name }];
  const pieces = found.slice(0, MOST_VALUES).flatMap(({ path, value }, index): HeadlinePiece[] => {
    const shown = typeof value === "number" && isMoneyName(name) ? formatAmount(value) : value;
    const piece = { kind: "value", path, ...shortValue(shown) } as const;
    return index === 0 ? [piece] : [{ kind: "words", text: ", " }, piece];
  });
  const more = found.length - MOST_VALUES;
  return more > 0 ? [...pieces, { kind: "words", text: ` and ${more} more` }] : pieces;
}

export function fillHeadline(template: string, args: JsonObject): HeadlinePiece[] {
  return parseHeadline(template).pieces.flatMap((piece) =>
    typeof piece === "string" ? { kind: "words", text: piece } : fill(piece, args),
  );
}

/** For where there is only plain text. Quotes set the values apart, and no value can close its own. */
export function headlineText(pieces: HeadlinePiece[]): string {
  return pieces
    .map(({ kind, text }) => {
      if (kind === "words") return text;
      return kind === "value" ? JSON.stringify(text) : `(no ${text})`;
    })
    .join("");
}
