import type { Range } from "./decode";
import { isLikelyFileName } from "./inner-values";
import type { Spelling } from "./spellings";

export const LINE_BREAK = /[\n\v\f\r\u0085\u2028\u2029]/;

/** How far to look on each side of a match. */
const REACH = 24;
const UNSEEN = /\p{Default_Ignorable_Code_Point}/gu;
/** A letter or digit of a script that puts spaces between its words. */
const WORD = String.raw`(?![\p{scx=Han}\p{scx=Hira}\p{scx=Kana}\p{sc=Hang}\p{sc=Thai}\p{sc=Laoo}\p{sc=Khmr}\p{sc=Mymr}\p{sc=Tibt}])[\p{L}\p{N}\p{M}]`;
/** `jim.bob@`, `/etc/passwd` and `-100` tie; `o'brien@` and `bob@example.com` do, but `'x'`, `@bob` and `so...x` do not. */
const TIED_BEFORE = new RegExp(String.raw`(?:${WORD}[@#&?='’‐‑]?|[/\\_+%~-]|(?<!\.\.)\.)$`, "u");
const TIED_AFTER = new RegExp(
  String.raw`^(?:(?:[./\\_+%~@#&?=‐‑-]+|:(?=\d)|:\/\/)?${WORD}|[./\\_@-][\p{L}\p{N}]|\/[*.]|\p{Mn})`,
  "u",
);
const NUMBER_TIED_BEFORE = /(?:\d[,:'’٫٬]|[−–-]\p{Sc}?|\d[万萬億千百만억천백])$/u;
const NUMBER_TIED_AFTER = /^(?:[,'’–٫٬]\d|[万萬億亿千百만억천백]| (?:thousand|million|billion)\b)/u;
/** One group, or several, of a number that is written in groups. */
const GROUPS = /^(?:[+(]?[A-Z]{0,2}\d[\dA-Z]{0,3}\)?)(?:\s[\dA-Z.-]{1,9})*$/i;
/** Scripts without spaces, in which a value may not start or end amid letters of its own script. */
const SAME_SCRIPT =
  /^(?:\p{sc=Hang}{2}|\p{sc=Han}{2}|\p{sc=Hira}{2}|\p{scx=Kana}{2}|\p{sc=Thai}{2}|\p{sc=Laoo}{2}|\p{sc=Khmr}{2}|\p{sc=Mymr}{2})$/u;
const KOREAN_PARTICLE =
  /^(?:님|씨)?(?:은|는|이|가|을|를|의|에|에게|에서|께|한테|으로|로|와|과|랑|이랑|도|만|부터|까지|이?라고|이?라는|입니다)?(?!\p{sc=Hang})/u;

/** Where the text has this very value as a whole, given a range that has its letters and signs. */
export function wholeValueAt(text: string, range: Range, spelling: Spelling): Range | undefined {
  const found = text.slice(range.start, range.end);
  const isSame =
    spelling.kind === "account"
      ? isSameText(ungrouped(found), ungrouped(spelling.text))
      : found.endsWith(spelling.exactEnd) && isSameText(found, spelling.text);
  if (!isSame) return undefined;
  const scheme = text.slice(Math.max(0, range.start - 8), range.start).toLowerCase();
  const start = spelling.kind === "url" && scheme === "https://" ? range.start - 8 : range.start;
  if (spelling.hasScheme && start === range.start && isLikelyFileName(found)) return undefined;
  return standsWhole(text, start, range.end) ? { start, end: range.end } : undefined;
}

function ungrouped(account: string): string {
  return account.replace(/^[A-Z]/i.test(account) ? /[ \u00a0\u202f-]/g : /[ \u00a0\u202f]/g, "");
}

/** Whether two texts differ in nothing but letter case and the width of their white space. A line break is no space. */
function isSameText(left: string, right: string): boolean {
  return left === right || comparable(left) === comparable(right);
}

function comparable(text: string): string {
  // Only true pairs of upper and lower case fold: the Kelvin sign is not a `k`.
  const spaced = text.replace(/[\s\u0085]+/g, (space) => (LINE_BREAK.test(space) ? "\n" : " "));
  return spaced.replace(/\p{Lu}/gu, (char) => {
    const lower = char.toLowerCase();
    return lower.toUpperCase() === char ? lower : char;
  });
}

/** Whether the span is a value of its own in the text, and not a piece of a longer address, number or path. */
function standsWhole(text: string, start: number, end: number): boolean {
  const before = plainly(text.slice(Math.max(0, start - REACH), start));
  const after = plainly(text.slice(end, end + REACH));
  const found = text.slice(start, end);
  if (TIED_BEFORE.test(before) || TIED_AFTER.test(after)) return false;
  const [first, last] = [found.charAt(0), found.slice(-1)];
  if (/\d/.test(first) && NUMBER_TIED_BEFORE.test(before)) return false;
  if (/\d/.test(last) && NUMBER_TIED_AFTER.test(after)) return false;
  if (GROUPS.test(found) && (/\d\)? $/.test(before) || /^ \d+(?![\d:])/.test(after))) return false;
  if (SAME_SCRIPT.test(before.slice(-1) + first)) return false;
  return (
    !SAME_SCRIPT.test(last + after.charAt(0)) || (/\p{sc=Hang}/u.test(last) && KOREAN_PARTICLE.test(after))
  );
}

/** A full-width dot ties as a dot does, and an invisible character does not untie. */
function plainly(text: string): string {
  return text
    .replace(UNSEEN, "")
    .replace(/[．／＠＿－＋\u00a0\u2009\u202f]/g, (char) => char.normalize("NFKC"));
}
