import type { Found } from "./detectors";
import {
  changesIn,
  isFiller,
  type Reality,
  realityOfAwsId,
  realityOfJwt,
  realityOfPassword,
  realityOfToken,
} from "./stand-ins";

const ALNUM = "[A-Za-z\\d]";
const URL_SAFE = "[\\w-]";

/** Prefixes, the characters that follow, and how many at least. */
const FORMATS: [prefixes: string, characters: string, length: number][] = [
  ["cs_app_ cs_executor_ cs_admin_ cs_monitor_ cs_session_ cs_invitation_", URL_SAFE, 40],
  ["AKIA ASIA", "[A-Z\\d]", 16],
  ["ghp_ gho_ ghu_ ghs_ ghr_ npm_ hf_ gsk_ shpat_ shpss_ dop_v1_ lin_api_ ntn_", ALNUM, 30],
  ["github_pat_", "\\w", 40],
  ["glpat- glrt- gldt- GOCSPX- sk-ant- sk-proj- sk-svcacct- sk-admin- sk-or-v1- ya29. hvs.", URL_SAFE, 20],
  ["xoxb- xoxp- xoxa- xoxr- xoxs- xoxe- xapp-", "[A-Za-z\\d-]", 20],
  ["sk_live_ rk_live_ sk_test_ rk_test_ whsec_", ALNUM, 16],
  ["sk-", ALNUM, 20],
  ["AIz", URL_SAFE, 36],
  ["pypi-", URL_SAFE, 80],
  ["SG.", "[\\w.-]", 66],
];

const TOUCHING = /[\w-]{0,300}/y;

const GAP = "\\s{0,3}";

const BODIES = new Map(
  FORMATS.flatMap(([prefixes, characters, length]) => {
    const whole = new RegExp(`${characters}{${length}}${characters}*`, "y");
    const spaced = new RegExp(`(?:${GAP}${characters}){${length}}`, "y");
    const piece = new RegExp(`${GAP}${characters}+`, "y");
    return prefixes.split(" ").map((prefix) => [prefix, { whole, spaced, piece }] as const);
  }),
);

function spacedOut(word: string): string {
  return [...word].map((char) => (char === "." ? "\\." : char)).join(GAP);
}

/** Looks back from a prefix's last character, which is rare in prose: several times faster than trying each word. */
const PREFIX = new RegExp(`[-_.Az](?<=(?<!${ALNUM})(${[...BODIES.keys()].map(spacedOut).join("|")}))`, "g");

function squeeze(text: string): string {
  return text.replace(/\s+/g, "");
}

/** Leads from offsets in the squeezed text back to the text. They must be asked for in order. */
function unsqueezer(text: string): (offset: number) => number {
  const word = /\S+/g;
  let [start, before, length] = [0, 0, 0];
  return (offset) => {
    while (offset >= before + length) {
      const match = word.exec(text) as RegExpExecArray;
      [start, before, length] = [match.index, before + length, match[0].length];
    }
    return start + Math.max(0, offset - before);
  };
}

/** The first match at or after an offset. Asked in order, it reads the text once. */
function seeker(pattern: RegExp, text: string): (from: number) => RegExpExecArray | null {
  let next: RegExpExecArray | null | undefined;
  return (from) => {
    if (next === undefined || (next && next.index < from)) {
      pattern.lastIndex = from;
      next = pattern.exec(text);
    }
    return next;
  };
}

function matchAt(pattern: RegExp, text: string, at: number): string | undefined {
  pattern.lastIndex = at;
  return pattern.exec(text)?.[0];
}

/** Tells a token with spaces in it from the words that follow a mention of its prefix. */
function isBrokenToken(body: string): boolean {
  const pieces = body.trim().split(/\s+/);
  const isEven = pieces.length > 3 && new Set(pieces.slice(1, -1).map(({ length }) => length)).size === 1;
  if (isEven && (pieces[1]?.length === 1 || /\d[A-Za-z]|[A-Za-z]\d/.test(body))) return true;
  return changesIn(body) >= 4;
}

/** A token goes on past a space while its pieces look random, or are as short as those that it was cut into. */
function endOfToken(text: string, at: number, piece: RegExp, pieceLength: number): number {
  let end = at;
  for (let next = matchAt(piece, text, end); next; next = matchAt(piece, text, end)) {
    const { length } = next.trimStart();
    if (length < next.length && length > pieceLength && changesIn(next) < 3) break;
    end += next.length;
  }
  return end;
}

/** All that touches a token is judged with it, so that a stand-in cannot be the start of a secret. */
function realityAt(text: string, prefix: string, start: number, body: string): Reality {
  const end = start + body.length;
  const reality = realityOfToken(body + matchAt(TOUCHING, text, end));
  const isAwsId = reality === "secret" && body.length === 16 && /^A[KS]IA$/.test(prefix);
  return isAwsId ? realityOfAwsId(text, start - prefix.length, end) : reality;
}

function findTokens(text: string, found: Found): void {
  let end = 0;
  PREFIX.lastIndex = 0;
  for (let match = PREFIX.exec(text); match; match = PREFIX.exec(text)) {
    const written = match[1] as string;
    const prefix = squeeze(written);
    const format = BODIES.get(prefix);
    if (!format) continue;
    const whole = matchAt(format.whole, text, PREFIX.lastIndex);
    const body = whole ?? matchAt(format.spaced, text, PREFIX.lastIndex);
    if (!body || !(whole || isBrokenToken(body))) continue;
    const start = PREFIX.lastIndex - written.length;
    PREFIX.lastIndex += body.length;
    const reality = whole ? realityAt(text, prefix, PREFIX.lastIndex - body.length, body) : "secret";
    if (reality === "stand_in") continue;
    const pieceLength = whole ? 0 : Math.max(...body.split(/\s+/).map(({ length }) => length));
    if (PREFIX.lastIndex > end) end = endOfToken(text, PREFIX.lastIndex, format.piece, pieceLength);
    found(start, end, prefix.length + squeeze(body).length, reality === "unsure");
  }
}

/** The secret is the last group that took part in each match. */
function findMatches(
  text: string,
  pattern: RegExp,
  realityOf: (secret: string, end: number) => Reality,
  found: Found,
): void {
  pattern.lastIndex = 0;
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
    const secret = match.findLast(Boolean) as string;
    const start = match.index + match[0].lastIndexOf(secret);
    const end = start + secret.length;
    const reality = realityOf(secret, end);
    if (reality !== "stand_in") found(start, end, Buffer.byteLength(secret), reality === "unsure");
  }
}

const JWT_HINT = /J(?<=e\s{0,3}y\s{0,3}J)/;
/** Starts at the first dot, so that no run of letters is read more than twice. */
const JWT = /\.(?=(?:ey|ew|e30)[\w-]*\.[\w-]{8})(?<=(eyJ[\w-]{8}[\w-]*)\.)[\w-]+\.[\w-]+/g;

const LONGEST_LINK = 1024;

function findJwts(text: string, found: Found): void {
  if (!text.includes("J") || !JWT_HINT.test(text)) return;
  let hasSecret = false;
  const others = text.replace(JWT, (rest, header: string, index: number) => {
    const start = index - header.length;
    const reality = realityOfJwt(header + rest, text.slice(Math.max(0, start - LONGEST_LINK), start));
    if (reality !== "stand_in")
      found(start, index + rest.length, header.length + rest.length, reality === "unsure");
    hasSecret ||= reality === "secret";
    return "#".repeat(rest.length);
  });
  if (hasSecret) return;
  const offsetOf = unsqueezer(others);
  for (const { 0: rest, 1: header = "", index } of squeeze(others).matchAll(JWT))
    found(
      offsetOf(index - header.length),
      offsetOf(index + rest.length - 1) + 1,
      header.length + rest.length,
    );
}

const URL_PASSWORD =
  /:\/\/[^\s/:?#"]*:(?!\d{1,5}\?\w+=)([^\s/@"]+(?:@[^\s/@"?#,]+){0,4})@|[?&]passw(?:or)?d=([^\s&#"]+)/gi;
/** `${USER:-app}` has a colon of its own, after which no password starts. */
const USER_WITH_DEFAULT = /^-[a-z_-]{0,32}\}:/;
const HOST = /@([\w.-]{0,253})/y;

function realityInUrl(text: string, password: string, end: number): Reality {
  const host = matchAt(HOST, text, end)?.slice(1);
  if (host !== undefined) return realityOfPassword(password.replace(USER_WITH_DEFAULT, ""), host);
  // A parameter runs on into the punctuation around its URL.
  const reality = realityOfPassword(password);
  return reality === "stand_in" ? reality : realityOfPassword(password.replace(/(?<=.)['`),.;]{1,4}$/, ""));
}

const AWS_SECRET = /secret_?access_?key["']?\s{0,3}[:=]\s{0,3}["']?([A-Za-z\d+/]{40}[A-Za-z\d+/]*)/gi;
const AWS_SECRET_LABEL = /secret_?access_?key$/i;
const SLACK_WEBHOOK = /hooks\.slack\.com\/services\/T\w+\/B\w+\/(\w{20}\w*)/g;

/** `label` is the key under which the text stands. */
export function findCredentials(text: string, label: string, found: Found): void {
  findTokens(text, found);
  findJwts(text, found);
  if (text.includes("://")) {
    findMatches(text, URL_PASSWORD, (password, end) => realityInUrl(text, password, end), found);
    findMatches(text, SLACK_WEBHOOK, realityOfToken, found);
  }
  if (text.includes("_") || text.includes("K")) findMatches(text, AWS_SECRET, realityOfToken, found);
  if (text.length === 40 && AWS_SECRET_LABEL.test(label.slice(-20)))
    findMatches(text, /^(.+)$/gs, realityOfToken, found);
}

const PRIVATE_KEY_HINT = /K\s{0,3}E\s{0,3}Y|Key-File|IBA|b3BlbnNz|MC4CAQAw|MHcCAQEE|MIGHAgEA/;
/** Without its spaces: a PEM block, PuTTY's and age's formats, or the start of a PEM body without its armour. */
const PRIVATE_KEY =
  /(?:BEGIN[A-Z\d+]{0,12}PRIVATE\+?KEY(?:\+?BLOCK)?-+|PuTTY-User-Key-File-\d:|AGE-SECRET-KEY-1|b3BlbnNzaC1rZXktdjE|MI[A-Za-z\d+/]{4}IBA(?:DANBgkqhkiG9w0BAQEFAAS|AKC?[AB])|MC4CAQAwBQYDK2V[uw]BCIEI|MHcCAQEEI|MIGHAgEAMBMGByqGSM49)[\w+/=:,\\-]*/g;
const ARMOUR = /^(?:BEGIN|PuTTY)/;
const ARMOUR_END = /END[A-Z\d+]{0,12}PRIVATE\+?KEY(?:\+?BLOCK)?|Private-MAC:[\da-f]{0,64}/g;
const KEY_LINE = /(?<![A-Za-z\d+/])[A-Za-z\d+/]{40}[A-Za-z\d+/=]*/g;
/** Headers, comments, quotes or line numbers may stand between the lines of a key. */
const LONGEST_KEY_GAP = 200;

const SHORT_BLOCK = /BEGIN[A-Z\d ]{0,16}PRIVATE KEY-{5}(.{1,100}?)-{5}END/gs;

/** Blanks the armour round a stand-in, and keeps the text's length. */
function withoutStandIns(text: string, found: Found): string {
  return text.replace(SHORT_BLOCK, (block, inside: string, start: number) => {
    const body = inside.replace(/\\+[nr]|\s/g, "");
    const isCut = /^[A-Za-z\d+/]{1,24}(?:\.{3}|…)$/.test(body);
    const isStandIn = isFiller(body.replace(/[<>[\]{}()$]/g, ""));
    if (isCut && !isStandIn) found(start, start + block.length, body.length, true);
    return isCut || isStandIn ? "#".repeat(block.length) : block;
  });
}

/** A key reaches to the end of its armour, or without that as far as lines of base64 follow. */
export function findPrivateKeys(written: string, found: Found): void {
  if (!PRIVATE_KEY_HINT.test(written)) return;
  const text = withoutStandIns(written, found);
  const squeezed = squeeze(text);
  const [offsetOf, nextEnd, nextLine] = [
    unsqueezer(text),
    seeker(ARMOUR_END, squeezed),
    seeker(KEY_LINE, text),
  ];
  let end = 0;
  for (const { 0: key, index } of squeezed.matchAll(PRIVATE_KEY)) {
    const start = offsetOf(index);
    let closing = ARMOUR.test(key) ? nextEnd(index) : null;
    // Keys that follow each other make one match.
    for (let next = closing; next && next.index < index + key.length; next = nextEnd(next.index + 1))
      closing = next;
    end = Math.max(end, offsetOf((closing ? closing.index + closing[0].length : index + key.length) - 1) + 1);
    if (!closing) {
      for (let line = nextLine(end); line && line.index - end <= LONGEST_KEY_GAP; line = nextLine(end))
        end = line.index + line[0].length;
    }
    found(start, end, key.length);
  }
}
