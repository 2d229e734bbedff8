// A number that no double can hold is carried as a marked string: two lone surrogates, `#`, and its digits. That survives
// storage, threads and other people's parsers, and code that does not know of it can never round it. Text that starts
// with the mark is escaped as it is read, so nothing can pass for a number.
import { type Oddity, scan } from "./scan";

/** With the value `exact`: on a request, that its sender keeps all digits; on an answer, that it holds such numbers. */
export const NUMBERS_HEADER = "countersign-numbers";

const NUMBER_MARK = "\udfff\udfff#";
/** As `JSON.stringify` writes it. */
const WRITTEN_MARK = "\\udfff\\udfff";
const WRITTEN = /(?<!\\)"\\udfff\\udfff(?:#(-?\d[\d.eE+-]*)"|\d+=)/g;
const ANSWER_ZONES = new Set(["args", "submitted_args", "facts"]);

/** The number that a marked string stands for, as it was written. */
export function digitsOf(value: unknown): string | undefined {
  return typeof value === "string" && value.startsWith(NUMBER_MARK)
    ? value.slice(NUMBER_MARK.length)
    : undefined;
}

export function isNumeric(value: unknown): boolean {
  return typeof value === "number" || digitsOf(value) !== undefined;
}

/** A string that is not a marked number. */
export function isString(value: unknown): value is string {
  return typeof value === "string" && !value.startsWith(NUMBER_MARK);
}

/** `String(value)`, with a marked number as its digits. */
export function scalarText(value: unknown): string {
  return digitsOf(value) ?? String(value);
}

/** Whether JSON text from `JSON.stringify` may hold marks. */
export function hasMarks(json: string): boolean {
  return json.includes(WRITTEN_MARK);
}

/** JSON text with these numbers marked, and these strings and keys escaped. An escaped key is unlike any other. */
export function withMarks(json: string, oddities: readonly Oddity[]): string {
  let [marked, copied] = ["", 0];
  for (const [count, { kind, start, end }] of oddities.entries()) {
    if (start < copied) continue;
    const rest = kind === "number" ? `#${json.slice(start, end)}"` : `${count}=${json.slice(start + 1, end)}`;
    marked += `${json.slice(copied, start)}"${WRITTEN_MARK}${rest}`;
    copied = end;
  }
  return marked + json.slice(copied);
}

/** Undoes `withMarks` in text from `JSON.stringify`. */
export function withoutMarks(json: string): string {
  return hasMarks(json) ? json.replace(WRITTEN, (_mark, digits?: string) => digits ?? '"') : json;
}

export function stringifyExact(value: unknown, indent?: number): string {
  return withoutMarks(JSON.stringify(value ?? null, null, indent));
}

/** Reads an answer of the API that has `NUMBERS_HEADER`. */
export function parseExactAnswer(json: string): unknown {
  const marks: Oddity[] = [];
  scan(json, { zones: ANSWER_ZONES }, (oddity) => {
    if (oddity.kind === "marked" || (oddity.kind === "number" && oddity.isInZone)) marks.push(oddity);
  });
  return JSON.parse(withMarks(json, marks));
}
