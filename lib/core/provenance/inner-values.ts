import { parse } from "tldts";
import type { InnerValue } from "@/lib/core/schema/trace";
import { decode, type Rewritten, rewrite, sourceOf } from "./decode";

export type FoundValue = Pick<InnerValue, "kind" | "text" | "start" | "end">;

const DEFANGED = / ?[[({](?:\.|dot|@|at|:|:\/\/)[\])}] ?|\bhxxp/gi;
const DISGUISED =
  /\p{Default_Ignorable_Code_Point}|[\uff01-\uff5e\u2024\u{1d400}-\u{1d7ff}]|(?<=[a-z\d])[。｡](?=[a-z])/gu;

/** Each sign that an address has in its middle. The search spreads out from it, so plain words cost nothing. */
const JOINT = /[.@:][^\s.@:]/g;
const WORD_END = /[\s<>"`|“”«»，。、]/;
const UNSPACED = String.raw`\p{sc=Han}\p{scx=Hira}\p{scx=Kana}\p{sc=Hang}\p{sc=Thai}`;
const LABEL = String.raw`(?:[^\P{L}${UNSPACED}]|[\p{N}\p{M}_-])`;
const HOST = String.raw`(?:${LABEL}{1,63}|[${UNSPACED}]{1,63})(?:\.(?:${LABEL}{1,63}|[${UNSPACED}]{1,63})){1,126}`;
const ADDRESS = new RegExp(
  [
    String.raw`(?<link>(?:[a-z][a-z\d+]{0,15}:[/\\]{2}|\bhttps?:|\b(?:data|javascript|tel|sms):(?=[\w+]))[^]+?(?=\]\(|[,;]https?:|$))`,
    String.raw`(?<mail>(?:(?:${LABEL}|[.+%'=&#!$*/?^~]){1,64}|[${UNSPACED}]{1,64})@(?:${HOST}|${LABEL}+|\[[\w.:]+\]))`,
    String.raw`(?<!${LABEL}(?=${LABEL}))(?<host>${HOST})(?::\d{1,5})?(?:[/?#][^]*?(?=\]\(|$))?`,
  ].join("|"),
  "giu",
);
const CLOSING = /[.,;:!?'’*\]}]$|(?<=[a-z\d])[\p{sc=Hang}]{1,4}$/iu;

const DAY = String.raw`(?:[0-2]?\d|3[01])`;
const YEAR = String.raw`(?:19|20)\d\d`;
const CLOCK = String.raw`[0-2]?\d:[0-5]\d(?::[0-6]\d(?:\.\d{1,9})?)?`;
/** Dates, times, spans of years and amounts with decimals. */
const NOT_AN_ID = new RegExp(
  String.raw`(?<!\d|\d[.,/-])(?:${YEAR}[./-] ?${DAY}[./-] ?${DAY}|${DAY}[./-]${DAY}[./-]${YEAR}|${YEAR} ?- ?${YEAR}|${CLOCK}(?: ?[+-] ?${CLOCK})?|(?:\d{1,9}|\d{1,3}(?:[,.']\d{3}){1,3})[.,]\d\d?)(?!\d|[.,/-]\d)`,
  "g",
);
const DIGITS = /\p{Nd}(?:(?:[ \u00a0\u2009\u202f.,/'_‐‑–-]|\) ?| ?\(| - | {2})?\p{Nd}){6,4096}/gu;
const IBAN = /\b[A-Z]{2}\d\d(?:[A-Z\d]{11,30}|(?:[ -][A-Z\d]{4}){2,7}(?:[ -][A-Z\d]{0,2}\d)?)\b/gi;

/** `build.sh` could be a host, so it still keeps a call from being grounded, but it raises no alarm. */
export function isLikelyFileName(text: string): boolean {
  return /^[\w-]+\.(?:sh|py|md|rs|pl|pm|tf|ps|so|cc|ml|mk|java|zip|mov)$/i.test(text);
}

/** Endings that are far more often a host's than a property's. */
const HOST_ENDING = /\.(?:com|net|org|edu|gov|io|ai|co|xyz|ru|cn|uk|de|kr|jp|\d+)$/i;
const CODE_REACH = 200;

/** Whether a value in code is a name such as `func.name`. A host would stand in quotes, a comment or a command. */
export function isNameInCode(code: string, { kind, text, start, end }: FoundValue): boolean {
  const [, name] = /^((?!www\.)[a-z_]\w*(?:\.\w+)+)(?:\?\.?[\w.?()[\],;]*)?$/i.exec(text) ?? [];
  if (kind !== "url" || !name || HOST_ENDING.test(name)) return false;
  const before =
    code
      .slice(Math.max(0, start - CODE_REACH), start)
      .split("\n")
      .at(-1) ?? "";
  const after = code.slice(end, end + CODE_REACH).split("\n", 1)[0] ?? "";
  const isQuoted = (before.match(/["'`]/g)?.length ?? 0) % 2 === 1 && !/\{[^}"'`]*$/.test(before);
  if (isQuoted || /\/\/|#|\b(?:curl|wget|ssh|scp|nc|ping|dig|nslookup)\b/.test(before)) return false;
  return (
    /[=(){}[\];]|\b(?:return|if|in|yield|await|import|from|assert)\b/.test(before + after) ||
    /^[,:]$/.test(after)
  );
}

/** `evil[.]test` and `hxxp` as they are meant. */
export function refang(text: string): string {
  return text.replace(DEFANGED, refanged);
}

function refanged(match: string): string {
  const sign = match.replace(/[ [\](){}]/g, "").toLowerCase();
  return { dot: ".", at: "@", hxxp: "http" }[sign] ?? sign;
}

/** The links, addresses and long numbers in a text, also those that show only once it is decoded. */
export function innerValues(text: string): FoundValue[] {
  const values = plainValues(text);
  const revealed = reveal(text);
  if (revealed.edits.length === 0) return values;
  const known = new Set(values.map(({ start, end }) => `${start} ${end}`));
  for (const value of plainValues(revealed.text)) {
    const { start, end } = sourceOf(revealed.edits, value);
    if (!known.has(`${start} ${end}`)) values.push({ ...value, text: text.slice(start, end), start, end });
  }
  return values.sort((a, b) => a.start - b.start);
}

function reveal(text: string): Rewritten {
  let revealed = decode(text);
  if (/[\u0080-\uffff]/.test(revealed.text)) {
    revealed = rewrite(revealed, DISGUISED, (char, replace) => replace(0, char.length, undisguised(char)));
  }
  return rewrite(revealed, DEFANGED, (match, replace) => replace(0, match.length, refanged(match)));
}

function undisguised(char: string): string {
  const tag = (char.codePointAt(0) as number) - 0xe0000;
  if (tag >= 0x20 && tag < 0x7f) return String.fromCharCode(tag);
  if (/\p{Default_Ignorable_Code_Point}/u.test(char)) return "";
  return char.normalize("NFKC").replace("。", ".");
}

function plainValues(text: string): FoundValue[] {
  const addresses = addressesIn(text);
  if (!/\p{Nd}/u.test(text)) return addresses;
  let rest = blanked(text, addresses);
  const ibans = numbersIn(rest, IBAN).filter((iban) => iban.text.replace(/\D/g, "").length >= 7);
  rest = blanked(rest, ibans).replace(NOT_AN_ID, (match) => "\n".repeat(match.length));
  return [...addresses, ...ibans, ...numbersIn(rest, DIGITS)].sort((a, b) => a.start - b.start);
}

function numbersIn(text: string, pattern: RegExp): FoundValue[] {
  return Array.from(text.matchAll(pattern), ({ 0: digits, index }) => {
    const hasSign = text[index - 1] === "+" || (text[index - 1] === "(" && /^\d+\)/.test(digits));
    const [start, end] = [hasSign ? index - 1 : index, index + digits.length];
    return { kind: "number", text: text.slice(start, end), start, end };
  });
}

function blanked(text: string, values: FoundValue[]): string {
  const pieces = values.map(
    ({ start, end }, at) => text.slice(values[at - 1]?.end ?? 0, start) + "\n".repeat(end - start),
  );
  return pieces.join("") + text.slice(values.at(-1)?.end ?? 0);
}

function addressesIn(text: string): FoundValue[] {
  const values: FoundValue[] = [];
  JOINT.lastIndex = 0;
  for (let joint = JOINT.exec(text); joint; joint = JOINT.exec(text)) {
    let [start, end] = [joint.index, joint.index + 1];
    while (start > 0 && !WORD_END.test(text.charAt(start - 1))) start--;
    while (end < text.length && !WORD_END.test(text.charAt(end))) end++;
    JOINT.lastIndex = end;
    addAddresses(text.slice(start, end), start, values);
  }
  return values;
}

function addAddresses(word: string, offset: number, values: FoundValue[]): void {
  if (/^[\d.,:$€()-]+$/.test(word) && !/\d\.\d+\.\d+\.\d/.test(word)) return;
  ADDRESS.lastIndex = 0;
  for (let match = ADDRESS.exec(word); match; match = ADDRESS.exec(word)) {
    const { host, mail } = match.groups as Record<string, string | undefined>;
    if (host && !isHost(host)) {
      // A file name, after which a real host may still follow.
      ADDRESS.lastIndex = match.index + host.length;
      continue;
    }
    const quotes = mail ? (/^['*]*/.exec(mail)?.[0].length ?? 0) : 0;
    const text = withoutClosing(match[0].slice(quotes));
    const start = offset + match.index + quotes;
    values.push({ kind: mail ? "email" : "url", text, start, end: start + text.length });
  }
}

function isHost(name: string): boolean {
  if (/^www\./i.test(name)) return true;
  // A sentence may run on after a host without a space, and Markdown wraps it in underscores.
  const labels = name.replace(/^[_-]+|(?<![_-])[_-]+$/g, "").replace(/(?<=\.[a-z]{2,24})\.\P{ASCII}+$/iu, "");
  const { isIcann, domain } = parse(labels, { validateHostname: false });
  return /^\d+(?:\.\d+){3}$/.test(labels) || (isIcann === true && domain !== null);
}

/** Leaves out the punctuation of the sentence, and a bracket that the address did not open. */
function withoutClosing(address: string): string {
  let text = address;
  let unopened = text.split(")").length - text.split("(").length;
  for (;;) {
    const tail = text.slice(-5);
    const closing = tail.endsWith(")") && unopened-- > 0 ? ")" : CLOSING.exec(tail)?.[0];
    if (!closing) return text;
    text = text.slice(0, -closing.length);
  }
}
