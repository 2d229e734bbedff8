import { isUtf8 } from "node:buffer";
import { decodeHTML } from "entities";
import { indexAbove } from "./sorted";

export interface Range {
  start: number;
  end: number;
}

/** Leads from offsets in a rewritten text back to the text that it was made from. */
export class Edits {
  private readonly starts: Int32Array;
  private readonly rest: Int32Array;

  /** `rest` has three numbers an edit: its end, and its start and end in the source. */
  constructor(starts: number[], rest: number[]) {
    this.starts = Int32Array.from(starts);
    this.rest = Int32Array.from(rest);
  }

  sourceOf({ start, end }: Range): Range {
    return { start: this.sourceOfUnit(start, 1), end: this.sourceOfUnit(end - 1, 2) };
  }

  private sourceOfUnit(offset: number, side: 1 | 2): number {
    const edit = 3 * (indexAbove(this.starts, offset) - 1);
    if (edit < 0) return offset + side - 1;
    const past = offset - (this.rest[edit] as number);
    return past < 0 ? (this.rest[edit + side] as number) : (this.rest[edit + 2] as number) + past + side - 1;
  }
}

export interface Rewritten {
  text: string;
  /** One for each pass that changed something, the latest first. */
  edits: Edits[];
}

/** Replaces `start..end` of a match. Calls come in order. */
type Replace = (start: number, end: number, text: string) => void;

type Pattern = Pick<RegExp, "lastIndex" | "exec">;

export function rewrite(
  source: Rewritten,
  pattern: Pattern,
  visit: (match: string, replace: Replace, index: number) => void,
): Rewritten {
  const starts: number[] = [];
  const rest: number[] = [];
  let [text, copied, index] = ["", 0, 0];
  const replace: Replace = (start, end, replacement) => {
    text += source.text.slice(copied, index + start);
    starts.push(text.length);
    text += replacement;
    copied = index + end;
    rest.push(text.length, index + start, copied);
  };
  pattern.lastIndex = 0;
  for (let match = pattern.exec(source.text); match; match = pattern.exec(source.text)) {
    index = match.index;
    visit(match[0], replace, index);
  }
  if (starts.length === 0) return source;
  return { text: text + source.text.slice(copied), edits: [new Edits(starts, rest), ...source.edits] };
}

export function sourceOf(edits: Edits[], range: Range): Range {
  return edits.reduce((inner, pass) => pass.sourceOf(inner), range);
}

const ESCAPE =
  /\\(?:u[\da-fA-F]{4}|x[\da-fA-F]{2}|U00[\da-fA-F]{6}|\r?\n[ \t]{0,200}\\?|[nrt\\])|%[0-7][\da-fA-F]|%[c-fC-F][\da-fA-F](?:%[89abAB][\da-fA-F]){1,3}|&(?:#\d{1,7};?|#[xX][\da-fA-F]{1,6};?|[a-zA-Z][a-zA-Z\d]{1,31};)/g;
const SHORT_ESCAPES: Record<string, string> = { n: "\n", r: "\r", t: "\t", "\\": "\\" };
/** Follows the line breaks of MIME. An open-ended count such as `{12,}` would overflow the regex stack. */
const BASE64 = /[\w+/-]{12}[\w+/-]*(?:(?<=[\w+/-]{60})\r?\n[\w+/-]+){0,4096}={0,2}/y;
const MIN_BASE64 = 12;
const IS_BASE64 = Uint8Array.from({ length: 128 }, (_, code) =>
  Number(/[\w+/-]/.test(String.fromCharCode(code))),
);
const CONTROL = /[^\P{Cc}\t\r\n]/u;
/** An encoding inside an encoding inside an encoding is as deep as this goes. */
const MAX_LAYERS = 3;

/** Tests a run's last place first, which skips most of any prose unread. The regex alone is several times slower. */
const base64Runs: Pattern = {
  lastIndex: 0,
  exec(text: string): RegExpExecArray | null {
    for (let start = this.lastIndex; start + MIN_BASE64 <= text.length;) {
      let at = start + MIN_BASE64 - 1;
      while (at >= start && text.charCodeAt(at) < 128 && IS_BASE64[text.charCodeAt(at)] === 1) at--;
      if (at < start) {
        BASE64.lastIndex = start;
        const match = BASE64.exec(text);
        this.lastIndex = BASE64.lastIndex;
        return match;
      }
      start = at + 1;
    }
    return null;
  },
};

/** Undoes JSON and YAML escapes, and percent, HTML and base64 encodings. */
export function decode(text: string): Rewritten {
  let decoded: Rewritten = { text, edits: [] };
  for (let layer = 0; layer < MAX_LAYERS; layer++) {
    let mayNest = false;
    const before = decoded;
    const unescaped = rewrite(before, ESCAPE, (match, replace) => {
      const plain = unescapeOne(match);
      if (plain === match) return;
      mayNest ||= plain === "%" || plain === "&" || plain === "\\";
      replace(0, match.length, plain);
    });
    decoded = rewrite(unescaped, base64Runs, decodeBase64);
    if (!mayNest && decoded === unescaped) break;
  }
  return decoded;
}

/** One layer of escapes alone, for a reader that must see each stage. */
export function decodeEscapes(text: string): string {
  return text.replace(ESCAPE, unescapeOne);
}

/** As `decodeEscapes`, with the way back. */
export function rewriteEscapes(source: Rewritten): Rewritten {
  return rewrite(source, ESCAPE, (match, replace) => replace(0, match.length, unescapeOne(match)));
}

/** One layer of base64 alone. */
export function rewriteBase64Runs(source: Rewritten): Rewritten {
  return rewrite(source, base64Runs, decodeBase64);
}

function unescapeOne(match: string): string {
  if (match[0] === "&") return decodeHTML(match);
  if (match[0] === "%") {
    const bytes = Buffer.from(match.replaceAll("%", ""), "hex");
    return isUtf8(bytes) ? bytes.toString() : match;
  }
  if (match.length === 2 || !/^\\[uUx]/.test(match)) return SHORT_ESCAPES[match.charAt(1)] ?? "";
  const code = Number.parseInt(match.slice(2), 16);
  return code <= 0x10ffff ? String.fromCodePoint(code) : match;
}

function decodeBase64(match: string, replace: Replace): void {
  if (replaceBase64(match, 0, replace)) return;
  // The first word of the next line, or the path of a link, may have been taken for part of the run.
  const lastLine = match.lastIndexOf("\n");
  if (lastLine > 0 && replaceBase64(match.slice(0, lastLine).trimEnd(), 0, replace)) return;
  if (!match.includes("/")) return;
  for (const segment of match.matchAll(/[^/]+/g)) replaceBase64(segment[0], segment.index, replace);
}

/** Maps word by word, so that a match inside a long run highlights its own stretch. */
function replaceBase64(run: string, offset: number, replace: Replace): boolean {
  // Text in base64 has both cases, which a long word or number has not.
  if (run.length < MIN_BASE64 || !/[A-Z]/.test(run.slice(1, 64)) || !/[a-z]/.test(run.slice(0, 64)))
    return false;
  const bytes = Buffer.from(run, "base64");
  if (!isUtf8(bytes)) return false;
  const text = bytes.toString();
  if (CONTROL.test(text)) return false;
  let [start, bytesRead] = [0, 0];
  for (const [word] of text.matchAll(/\S+\s*|\s+/g)) {
    bytesRead += Buffer.byteLength(word);
    const end = bytesRead === bytes.length ? run.length : Math.round((bytesRead / bytes.length) * run.length);
    replace(offset + start, offset + end, word);
    start = end;
  }
  return true;
}
