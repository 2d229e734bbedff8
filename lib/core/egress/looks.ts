// Which addresses a string consists of. This goes by looks and not by parsing, so that a malformed address is refused
// instead of overlooked.
import { parse as parseDomain } from "tldts";
import {
  namesFile,
  namesIdentifier,
  namesLink,
  namesLinks,
  namesPage,
  namesRecipient,
  namesVocabulary,
} from "./argument-names";
import { splitMailList } from "./email";
import { hasUnclearPath } from "./url";

export interface Sighting {
  kind: "url" | "email";
  raw: string;
  /** It could as well be a file's path or an identifier. */
  guessed: boolean;
}

type Look = "sure" | "guess" | undefined;

/** The looks of a word are judged by its start, which bounds the cost of the patterns. */
const SAMPLE_LENGTH = 2048;

const WEB_START =
  /^(?:(?:https?|ftp|wss?):\S|(?:sftp|ftps|tftp|gopher|smb|smtps?|telnet|dict|ldaps?|javascript|vbscript|data):\/\/)/i;
const OTHER_SCHEME = /^([a-z][a-z\d+.:-]{1,31}):\/\/([^/?#]*)/i;
/** These reach out even by a name without a dot, such as a bucket's. */
const NETWORK_SCHEME =
  /(?:^|[+:])(?:https?|s3[an]?|gc?s|az|abfss?|wasbs?|oss|cos|r2|b2|hdfs|hf|ipfs|ssh|scp|rsync|git|svn|nfs|tcp|udp|grpcs?|postgres(?:ql)?|mysql|mariadb|mssql|sqlserver|mongodb|rediss?|amqps?|mqtts?|nats|kafka|docker|oci|slack|discord|tg|tgram|whatsapp|sms|mailto)(?:$|\+)/i;
const STAND_IN_HOST = /^(?:(?:your|my|db)[_-]?)?host(?:name)?$|^(?:<[a-z_-]+>|\[[g-z][a-z_-]+\])$/i;
const HOST_START = /^(?:[/\\]{2})?([\p{L}\p{N}_-]+(?:\.[\p{L}\p{N}_-]+)+)\.?([/\\?#]|:\d|$)/u;
const GIT_REMOTE = /^[\w.-]+@([\w-]+(?:\.[\w-]+)+):\/?([\w~][\w./~-]*)$/;
const IPV4 = /^\d{1,3}(?:\.\d{1,3}){3}$/;
const RESERVED_SUFFIX = /\.(?:test|example|invalid|localhost|internal|onion)$/i;

const SEPARATOR = /[\s,;|]+/;
/** A comma can also be part of a URL, so one alone parts two only before a scheme. */
const BETWEEN_URLS = /(?<![\s,;|])[\s,;|]+(?=(?:https?|ftp|wss?):\/\/)/i;
const BETWEEN_WORDS = /(?<![,;|])[,;|]*\s|[,;|](?=[<"']?(?:https?|ftp|wss?):\/\/)/i;
const BULLET = /^(?:[-*•[\]]|\d{1,3}[.)])?$/;
const WRAPPING = /^[<[("'`]{1,3}|[>\]"'`]{1,3}$/g;

const BARE_ADDRESS = /^([^\s<>]+)@(\[[^\]\s]+\]|[^\s@<>/:]+\.\p{L}[\p{L}\p{N}-]*)\.?$/u;
const NAMED_ADDRESS = /^((?:"[^"]*"|[^"<>\n]){0,128})<([^<>@]+)@([^<>]+)>$/;
/** As in the search `from:lee@example.com`, or the member `user:lee@example.com`. */
const OPERATOR = /^-?(?!mailto:)[a-z]{2,20}:(?=[\w.+-]{1,64}@[\w.-]+$)/i;
/** What follows the @ in `lodash@4.17.x` and `logo@2x.png`. */
const VERSION = /^[v^~]?\d+(?:\.[\dx]|x\.)/i;
/** The start of a Message-ID or a calendar's UID, which a machine made up. */
const MADE_UP = /^(?=.{16})(?:\D*\d){4}|^(?=.{24})(?:.*?[a-z][A-Z]){4}|\//;

function isRealHost(host: string): boolean {
  return IPV4.test(host) || RESERVED_SUFFIX.test(host) || parseDomain(host).isIcann === true;
}

/** `demo://resource/1` names something that the tool's own server holds. */
function lookOfScheme(scheme: string, authority: string, name: string): Look {
  const host = authority.slice(authority.lastIndexOf("@") + 1).replace(/:(?:\d*|port)$/i, "");
  if (/^(?:file|chrome)$/i.test(scheme)) return host || namesPage(name) ? "guess" : undefined;
  if (STAND_IN_HOST.test(host)) return undefined;
  const reachesOut =
    NETWORK_SCHEME.test(scheme) ||
    /^\[|:\d+$|[%\\]/.test(authority) ||
    (host.includes(".") && isRealHost(host.replace(/\.$/, "")));
  return reachesOut ? "guess" : undefined;
}

function lookOfUrl(whole: string, name: string): Look {
  const word = whole.slice(0, SAMPLE_LENGTH);
  if (WEB_START.test(word)) return namesVocabulary(name) ? "guess" : "sure";
  if (/^https?%3a%2f/i.test(word)) return "guess";
  const [, scheme, authority = ""] = OTHER_SCHEME.exec(word) ?? [];
  if (scheme) return lookOfScheme(scheme, authority, name);
  const [, host, rest] = HOST_START.exec(word) ?? [];
  if (!host) return undefined;
  if (/^www\./i.test(host) && host.includes(".", 4)) return namesFile(name) ? "guess" : "sure";
  if (namesLink(name)) return isRealHost(host) ? "sure" : undefined;
  if (!rest || !isRealHost(host)) return undefined;
  return word.startsWith("//") || (/\?[^?]*=/.test(word) && !namesFile(name)) ? "sure" : "guess";
}

function sighted(kind: Sighting["kind"], raw: string, look: Look): Sighting[] {
  return look ? [{ kind, raw, guessed: look === "guess" }] : [];
}

function urlsInWord(word: string, name: string): Sighting[] {
  const [, host, repository] = (word.length < SAMPLE_LENGTH && GIT_REMOTE.exec(word)) || [];
  if (host && isRealHost(host)) return sighted("url", `https://${host}/${repository}`, "guess");
  const look = lookOfUrl(word, name);
  if (!look) return [];
  return urlsIn(word, name).map((one) => (look === "guess" ? { ...one, guessed: true } : one));
}

/** An argument that takes any URI also takes those of the tool's own server, which no entry could list. */
function isOwnResource(uri: string): boolean {
  return /^(?!https?:|file:|chrome:)[a-z]+:\/\/[\w-]+(?:\/|$)/i.test(uri) && !lookOfUrl(uri, "");
}

/** The URLs in trimmed text that is taken for one, or for a list of them. */
export function urlsIn(text: string, name: string): Sighting[] {
  if (!SEPARATOR.test(text)) return sighted("url", text, isOwnResource(text) ? "guess" : "sure");
  const isList = namesLinks(name);
  const found = text.split(BETWEEN_URLS).flatMap((part) => {
    const [first = "", ...others] = part.split(SEPARATOR).filter(Boolean);
    const more = others.flatMap((word) => sighted("url", word, lookOfUrl(word, isList ? name : "")));
    // A URL parser drops line breaks, and so would join two hosts into a third.
    if (isList && more.length === others.length && !/[^\s,;|][\t\r\n]+[^\s,;|]/.test(part))
      return [...sighted("url", first, "sure"), ...more];
    return [...sighted("url", part, "sure"), ...more.map((one) => ({ ...one, guessed: !isList }))];
  });
  return withWayOut(found);
}

/** To a tool that takes a list for one URL, a later `..` leads anywhere on the first one's host. */
function withWayOut(found: Sighting[]): Sighting[] {
  const [first, ...later] = found;
  if (first?.kind !== "url" || !later.some(({ raw }) => hasUnclearPath(raw))) return found;
  return [...found, { ...first, raw: first.raw.replace(/^((?:\w+:\/\/)?[^/?#]*).*/s, "$1") }];
}

function lookOfAddress(local: string, domain: string, name: string): Look {
  const isVersion = VERSION.test(domain);
  if (!domain.startsWith("[") && !isRealHost(domain))
    return isVersion || /\.(?:png|jpe?g|gif|webp|svg)$/i.test(domain) ? undefined : "guess";
  return isVersion || MADE_UP.test(local) || namesIdentifier(name) || namesFile(name) ? "guess" : "sure";
}

function lookOfMailbox(piece: string, name: string): Look {
  const sample = piece.slice(0, SAMPLE_LENGTH);
  if (/^mailto:\S+$/i.test(sample)) return "sure";
  const [, person, local = "", domain = ""] = NAMED_ADDRESS.exec(sample) ?? [];
  if (person) return "sure";
  if (local) return lookOfAddress(local.slice(0, 320), domain, name) ?? "guess";
  const looks = sample
    .replace(/\([^()]*\)|\bb?cc:/gi, " ")
    .split(/[\s|]+/)
    .filter((word) => !BULLET.test(word))
    .map((word) => {
      const [, local, domain] = (word.length <= 320 && BARE_ADDRESS.exec(word.replace(WRAPPING, ""))) || [];
      return local && domain ? lookOfAddress(local, domain, name) : undefined;
    });
  if (looks.length === 0 || looks.includes(undefined)) return undefined;
  return looks.includes("sure") ? "sure" : "guess";
}

function mailboxesIn(text: string, name: string): Sighting[] {
  const pieces = splitMailList(text);
  if (namesRecipient(name)) {
    if (!/[^\s@]\s?@\s?[^\s@]/.test(text)) return [];
    const isVersioned = (piece: string): boolean =>
      /^@?[\w./-]+@[\w.^~-]+$/.test(piece) && VERSION.test(piece.slice(piece.lastIndexOf("@") + 1));
    return pieces.flatMap((piece) => sighted("email", piece, isVersioned(piece) ? "guess" : "sure"));
  }
  const found: Sighting[] = [];
  for (const piece of pieces) {
    const mailbox = piece.replace(OPERATOR, "");
    const look = lookOfMailbox(mailbox, name);
    if (!look) return [];
    found.push(...sighted("email", mailbox, mailbox !== piece || mailbox.startsWith("*@") ? "guess" : look));
  }
  return found;
}

/** The words of a list, each a link or a mailbox. Under a name for links, other words may stand between them. */
function listedLinks(text: string, name: string): Sighting[] {
  const found: Sighting[][] = [];
  for (const written of text.split(BETWEEN_WORDS)) {
    if (BULLET.test(written)) continue;
    const word = written.replace(/^\[[^\]]*\]\((.*)\)$/, "$1").replace(WRAPPING, "");
    const urls = urlsInWord(word, name);
    const addresses = urls.length === 0 && word.includes("@") ? mailboxesIn(word, "") : urls;
    if (addresses.length === 0 && !namesLink(name)) return [];
    found.push(addresses);
  }
  const all = found.flat();
  return all.some(({ kind }) => kind === "url") ? withWayOut(all) : [];
}

/**
 * The addresses that trimmed text consists of, if it is nothing but URLs or mail addresses. Where looks do not settle
 * it (`report.zip` is a valid host name), the argument's name does.
 */
export function addressesIn(text: string, name: string): Sighting[] {
  const [, head = "", second = ""] = /^(\S*)\s*(\S*)/.exec(text.slice(0, SAMPLE_LENGTH)) ?? [];
  const first = BULLET.test(head) ? second : head;
  const isLinkName = namesLink(name);
  const isOneMailbox = text === head && /^[\w.+-]+@[\w.-]+$/.test(head);
  if (!isOneMailbox && (isLinkName || /[.:%]/.test(first))) {
    const look = first === head && text !== head && lookOfUrl(head, name);
    // One URL may have spaces in it.
    if (look === "sure" && isLinkName) return urlsIn(text, name);
    const links = listedLinks(text, name);
    if (links.length > 0) return links;
    if (look === "sure" && /\?[^?]*=/.test(head)) return urlsIn(text, name);
  }
  const isUri = OTHER_SCHEME.test(head) && text === head && !namesRecipient(name);
  return text.includes("@") && !isUri ? mailboxesIn(text, name) : [];
}
