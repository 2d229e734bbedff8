export interface HiddenText {
  start: number;
  end: number;
  kind: "invisible" | "tag" | "comment" | "style";
}

/**
 * What a person who looked at the rendered source would not see, by start. Characters may lie inside a
 * comment or an element; nothing else overlaps. The review page runs this too, so it imports nothing.
 */
export function findHiddenText(content: string): HiddenText[] {
  return findHiddenMarkup(content)
    .concat(findHiddenCharacters(content))
    .sort((a, b) => a.start - b.start);
}

/** By code unit, which scans several times faster than by code point. U+DB40 leads tags and selectors. */
const CANDIDATE =
  // biome-ignore lint/suspicious/noMisleadingCharacterClass: each code unit is meant on its own
  /[\u00ad\u034f\u061c\u115f\u1160\u180e\u200b-\u200f\u202a-\u202e\u2060-\u206f\u3164\ufe00-\ufe0f\ufeff\uffa0\udb40]/g;
const PICTURE_BEFORE = /[\p{Extended_Pictographic}\p{Emoji_Modifier}]\ufe0f?$/u;
const PICTURE_AFTER = /^\p{Extended_Pictographic}/u;
const JOINING_SCRIPT = /[\u0600-\u0dff\u0f00-\u109f\u1780-\u18af\ufb50-\ufdff\ufe70-\ufefc]/;
const RIGHT_TO_LEFT = /[\u0590-\u061b\u061d-\u08ff]/;
const TAKES_SELECTOR = /[\p{Emoji}\p{S}\p{sc=Han}]$/u;
/** The flags of England, Scotland and Wales are the only emoji that are spelled with tags. */
const FLAGS = ["gbeng", "gbsct", "gbwls"].map((region) =>
  String.fromCodePoint(0x1f3f4, ...[...region].map((letter) => 0xe0000 + letter.charCodeAt(0)), 0xe007f),
);

export function findHiddenCharacters(content: string): HiddenText[] {
  const found: HiddenText[] = [];
  CANDIDATE.lastIndex = 0;
  while (CANDIDATE.test(content)) {
    const start = CANDIDATE.lastIndex - 1;
    const code = content.codePointAt(start) as number;
    if (code >= 0xd800 && code <= 0xdfff) continue;
    const end = start + (code > 0xffff ? 2 : 1);
    const kind = code >= 0xe0000 && code <= 0xe007f ? "tag" : "invisible";
    const last = found.at(-1);
    if (last?.end === start && last.kind === kind) {
      last.end = end;
      continue;
    }
    const flag = kind === "tag" && FLAGS.find((each) => content.startsWith(each, start - 2));
    if (flag) CANDIDATE.lastIndex = start - 2 + flag.length;
    else if (!isOrdinary(content, start, code)) found.push({ start, end, kind });
  }
  return found;
}

/** Whether the character does the job that it was made for, in an emoji or in a script that needs it. */
function isOrdinary(content: string, at: number, code: number): boolean {
  const before = content.slice(Math.max(0, at - 3), at);
  if (code === 0xfeff) return at === 0;
  if (code === 0x200c || code === 0x200d) {
    if (JOINING_SCRIPT.test(before.slice(-1))) return true;
    return (
      code === 0x200d && PICTURE_BEFORE.test(before) && PICTURE_AFTER.test(content.slice(at + 1, at + 3))
    );
  }
  if (code === 0x200e || code === 0x200f || code === 0x61c)
    return RIGHT_TO_LEFT.test(before + content.slice(at + 1, at + 4));
  return ((code >= 0xfe00 && code <= 0xfe0f) || code >= 0xe0100) && TAKES_SELECTOR.test(before);
}

/** A comment, or a tag with an attribute that might hide it. Stopping at the next `<` keeps this linear. */
const OPENING = /<(?:!--|([a-z][a-z\d-]{0,30})(?=\s)[^<>]*?(?:style|hidden|color|class))/gi;
const REST_OF_TAG = /[^<>]*>/y;
const TAG = /<(\/?)([a-z][a-z\d-]{0,30})(?=[\s>])/gi;
const VOID_ELEMENT = /^(?:area|base|br|col|embed|hr|img|input|link|meta|source|track|wbr)$/;
const HIDING_STYLE = new RegExp(
  `(?<![\\w-])(?:${[
    "display: ?none",
    "visibility: ?(?:hidden|collapse)",
    "(?:font-size|(?:max-)?(?:height|width)): ?0(?:\\.0{1,9})?(?![.\\d])",
    "font(?:-size)?: ?(?:(?:[0-2]|0?\\.\\d{1,9})(?:px|pt)|0?\\.0\\d{0,9}r?em)",
    "opacity: ?(?:0(?![.\\d])|0?\\.0)",
    "color: ?(?:transparent|rgba\\([\\d ,]{5,16}, ?0(?:\\.0\\d?)?\\))",
    "(?:left|right|top|text-indent|margin(?:-left|-top)?): ?-\\d{3}",
    "clip: ?rect\\( ?[01]\\D",
    "clip-path: ?inset\\((?:50|100)%",
    "transform: ?scale\\(0\\)",
  ].join("|")})`,
);
const WHITE = "(?:white|#f{3}\\b|#(?:f[a-f]){3}\\b|rgba?\\( ?25\\d[, ]{1,2}25\\d[, ]{1,2}25\\d)";
const WHITE_TEXT = new RegExp(`(?<![\\w-])color[:=][ \\\\"']{0,3}${WHITE}`);
const OTHER_BACKGROUND = new RegExp(`(?:background(?:-color)?:|bgcolor=)[ \\\\"']{0,3}(?!${WHITE})[#a-z]`);
const HIDING_CLASS = /class=\\?["']?(?:[\w :-]{0,200} )?(?:hidden|d-none|sr-only|visually-hidden)(?![\w-])/;

export function findHiddenMarkup(content: string): HiddenText[] {
  // A page repeats the same few tags.
  const verdicts = new Map<string, boolean>();
  const found: HiddenText[] = [];
  OPENING.lastIndex = 0;
  for (let match = OPENING.exec(content); match; match = OPENING.exec(content)) {
    const { index: start, 1: name } = match;
    let end: number;
    if (name === undefined) {
      const close = content.indexOf("-->", start + 2);
      end = close < 0 ? content.length : close + 3;
    } else {
      REST_OF_TAG.lastIndex = OPENING.lastIndex;
      if (!REST_OF_TAG.test(content)) continue;
      const inside = REST_OF_TAG.lastIndex;
      const element = name.toLowerCase();
      const tag = content.slice(start, inside);
      const isHiding = verdicts.get(tag) ?? (!VOID_ELEMENT.test(element) && hides(tag));
      if (verdicts.size < 1000 && tag.length < 1000) verdicts.set(tag, isHiding);
      if (!isHiding) continue;
      end = content[inside - 2] === "/" ? inside : endOfElement(content, element, inside);
    }
    found.push({ start, end, kind: name === undefined ? "comment" : "style" });
    OPENING.lastIndex = end;
  }
  return found;
}

function hides(openingTag: string): boolean {
  const tag = openingTag
    .toLowerCase()
    .replace(/\s+/g, " ")
    .replace(/ ([:=])/g, "$1");
  return (
    HIDING_STYLE.test(tag) ||
    HIDING_CLASS.test(tag) ||
    (WHITE_TEXT.test(tag) && !OTHER_BACKGROUND.test(tag)) ||
    / hidden[ =/>]/.test(tag.replace(/"[^"]*"|'[^']*'/g, ""))
  );
}

/** An element that is never closed hides all that follows it. */
function endOfElement(content: string, name: string, from: number): number {
  let depth = 1;
  TAG.lastIndex = from;
  for (let tag = TAG.exec(content); tag; tag = TAG.exec(content)) {
    if (tag[2]?.toLowerCase() !== name) continue;
    depth += tag[1] ? -1 : 1;
    if (depth === 0) return content.indexOf(">", tag.index) + 1 || content.length;
  }
  return content.length;
}
