import { isWordAt } from "./tokens";

/** How far to look on each side of a match. */
const REACH = 8;
/** Signs that tie a match to what stands before it: `jim.bob@`, `/etc/passwd`, `-100`, `1,100`. */
const TIED_BEFORE = /[./\\_+%~-]$/;
/** Signs that tie only when a word stands before them: `o'brien@` and `bob@example.com`, but not `'x'` or `@bob`. */
const TIED_AFTER_WORD = /[@#&?'’]$/;
const TYING_RUN = /^(?:[./\\_+%~@#&?=-]+|:(?=\d)|:\/\/)/;

/** Whether the span is a value of its own in the text, and not a piece of a longer address, number or path. */
export function standsWhole(text: string, start: number, end: number): boolean {
  if (isWordAt(text, start - 1) || isWordAt(text, end)) return false;
  const before = text.slice(Math.max(0, start - REACH), start);
  const after = text.slice(end, end + REACH);
  if (TIED_BEFORE.test(before) || (TIED_AFTER_WORD.test(before) && isWordAt(text, start - 2))) return false;
  if (/\d/.test(text.charAt(start)) && /(?:\d[,:]|−)$/.test(before)) return false;
  if (/\d/.test(text.charAt(end - 1)) && /^[,'’]\d/.test(after)) return false;
  const run = TYING_RUN.exec(after)?.[0];
  return !run || !isWordAt(text, end + run.length);
}
