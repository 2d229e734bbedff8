import { parse as parseDomain } from "tldts";
import { splitMailList } from "./email";

/** The looks of a word are judged by its start, which bounds the cost of the patterns. */
const SAMPLE_LENGTH = 2048;

const URL_START = /^(?:[a-z][a-z0-9+.-]{1,31}:\/\/|(?:https?|ftp|wss?):\S)/i;
const HOST_START = /^(?:[/\\]{2})?([\p{L}\p{N}_-]+(?:\.[\p{L}\p{N}_-]+)+)\.?([/\\?#]|:\d|$)/u;
const IPV4 = /^\d{1,3}(?:\.\d{1,3}){3}$/;
const RESERVED_SUFFIX = /\.(?:test|example|invalid|localhost|internal|onion)$/i;
const URL_KEY = /(?:url|uri|href|link|endpoint|webhook|host|hostname|domain|website)s?(?:\/\d+)?$/i;

/** Ends in letters, unlike `lodash@4.17.21`, and not in those of `logo@2x.png`. */
const DOMAIN = String.raw`(?:\[[^\]\s]+\]|[^\s@<>/:]+\.(?!(?:png|jpe?g|gif|webp|svg)\b)\p{L}[\p{L}\p{N}-]*\.?)`;
const BARE_ADDRESS = new RegExp(String.raw`^[^\s<>]+@${DOMAIN}$`, "iu");
const NAMED_ADDRESS = /^(?:"[^"]*"|[^"<>\n]){0,128}<[^<>@]+@[^<>]+>$/;
const MAIL_KEY = /(?:[/_-](?:to|cc|bcc)|recipients?)(?:\/\d+)?$/i;

/**
 * The addresses that an argument consists of, if it is nothing but URLs or mail addresses. This goes by looks and
 * not by parsing, so that a malformed address is refused instead of overlooked. Where looks do not settle it
 * (`report.zip` is a valid host name), the argument's name does.
 */
export function undeclaredAddresses(
  path: string,
  value: string,
): { kind: "url" | "email"; pieces: string[] } | undefined {
  const text = value.trim();
  const sample = text.slice(0, SAMPLE_LENGTH);
  const firstGap = sample.search(/\s/);
  const firstWord = firstGap < 0 ? sample : sample.slice(0, firstGap);

  if (looksLikeUrl(firstWord.replace(/[,;]$/, ""), path)) {
    const words = text.split(/[,;]?\s+|[,;](?=https?:\/\/)/i);
    if (words.every((word) => looksLikeUrl(word.slice(0, SAMPLE_LENGTH), path)))
      return { kind: "url", pieces: words };
    if (URL_KEY.test(path) || /\?.*=/.test(firstWord)) return { kind: "url", pieces: [text] };
  }
  if (!text.includes("@")) return undefined;
  const pieces = splitMailList(text);
  const isMail = MAIL_KEY.test(path) ? /[^\s@]\s?@\s?[^\s@]/.test(text) : pieces.every(looksLikeMailbox);
  return isMail ? { kind: "email", pieces } : undefined;
}

function looksLikeUrl(word: string, path: string): boolean {
  if (URL_START.test(word)) return true;
  const [, host, rest] = HOST_START.exec(word) ?? [];
  if (!host) return false;
  if (/^www\./i.test(host) && host.includes(".", 4)) return true;
  if (!rest && !URL_KEY.test(path)) return false;
  return IPV4.test(host) || RESERVED_SUFFIX.test(host) || parseDomain(host).isIcann === true;
}

function looksLikeMailbox(piece: string): boolean {
  const sample = piece.slice(0, SAMPLE_LENGTH);
  if (NAMED_ADDRESS.test(sample)) return true;
  const words = sample
    .replace(/\([^()]*\)|\bb?cc:/gi, " ")
    .trim()
    .split(/\s+/);
  return words.every((word) => word.length <= 320 && BARE_ADDRESS.test(word));
}
