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

const GAP = "\\s{0,3}";

const BODIES = new Map(
  FORMATS.flatMap(([prefixes, characters, length]) => {
    const whole = new RegExp(`${characters}{${length}}${characters}*`, "y");
    const spaced = new RegExp(`(?:${GAP}${characters}){${length}}`, "y");
    return prefixes.split(" ").map((prefix) => [prefix, { whole, spaced }] as const);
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

function matchAt(pattern: RegExp, text: string, at: number): string | undefined {
  pattern.lastIndex = at;
  return pattern.exec(text)?.[0];
}

/** Tells a token with spaces in it from the words that follow a mention of its prefix. */
function isBrokenToken(body: string): boolean {
  const pieces = body.trim().split(/\s+/);
  const isEven = pieces.length > 3 && new Set(pieces.slice(1, -1).map(({ length }) => length)).size === 1;
  if (isEven && (pieces[1]?.length === 1 || /\d[A-Za-z]|[A-Za-z]\d/.test(body))) return true;
  return (body.match(/[a-z][A-Z]|[A-Za-z]\d|\d[A-Za-z]/g)?.length ?? 0) >= 4;
}

function tokenBytes(text: string): number {
  let bytes = 0;
  PREFIX.lastIndex = 0;
  for (let match = PREFIX.exec(text); match; match = PREFIX.exec(text)) {
    const prefix = squeeze(match[1] as string);
    const format = BODIES.get(prefix);
    if (!format) continue;
    const whole = matchAt(format.whole, text, PREFIX.lastIndex);
    const body = whole ?? matchAt(format.spaced, text, PREFIX.lastIndex);
    if (!body || !(whole || isBrokenToken(body))) continue;
    bytes += prefix.length + squeeze(body).length;
    PREFIX.lastIndex += body.length;
  }
  return bytes;
}

/** Of the last group that took part in each match, or of the match. */
function matchedBytes(text: string, pattern: RegExp): number {
  let bytes = 0;
  pattern.lastIndex = 0;
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
    bytes += Buffer.byteLength(match.findLast(Boolean) ?? "");
  }
  return bytes;
}

const JWT_HINT = /J(?<=e\s{0,3}y\s{0,3}J)/;
/** Starts at the first dot, so that no run of letters is read more than twice. */
const JWT = /\.(?=(?:ey|ew|e30)[\w-]*\.[\w-]{8})(?<=(eyJ[\w-]{8}[\w-]*)\.)[\w-]+\.[\w-]+/g;

function jwtBytes(text: string): number {
  if (!text.includes("J") || !JWT_HINT.test(text)) return 0;
  const sum = (form: string): number =>
    [...form.matchAll(JWT)].reduce((bytes, [rest, header = ""]) => bytes + header.length + rest.length, 0);
  return sum(text) || sum(squeeze(text));
}

const NOT_PLACEHOLDER = String.raw`(?!(?:\*+|\$\{?[A-Z_]+\}?|<[\w-]+>|\{+\w+\}+)(?:[@&\s]|$))`;
const URL_PASSWORD = new RegExp(
  String.raw`://[^\s/:?#"]*:${NOT_PLACEHOLDER}([^\s/@"]+)@|[?&]passw(?:or)?d=${NOT_PLACEHOLDER}([^\s&#"]+)`,
  "gi",
);
const AWS_SECRET = /secret_?access_?key["']?\s{0,3}[:=]\s{0,3}["']?([A-Za-z\d+/]{40})/gi;
const AWS_SECRET_LABEL = /secret_?access_?key$/i;
const SLACK_WEBHOOK = /hooks\.slack\.com\/services\/T\w+\/B\w+\/(\w{20}\w*)/g;

/** `label` is the key under which the text stands. */
export function credentialBytes(text: string, label: string): number {
  let bytes = tokenBytes(text) + jwtBytes(text);
  if (text.includes("://")) bytes += matchedBytes(text, URL_PASSWORD) + matchedBytes(text, SLACK_WEBHOOK);
  if (text.includes("_") || text.includes("K")) bytes += matchedBytes(text, AWS_SECRET);
  if (text.length === 40 && AWS_SECRET_LABEL.test(label.slice(-20))) bytes += text.length;
  return bytes;
}

const PRIVATE_KEY_HINT = /K\s{0,3}E\s{0,3}Y|Key-File|IBA|b3BlbnNz|MC4CAQAw|MHcCAQEE|MIGHAgEA/;
/** Without its spaces: a PEM block, PuTTY's and age's formats, or the start of a PEM body without its armour. */
const PRIVATE_KEY =
  /(?:BEGIN[A-Z\d+]{0,12}PRIVATE\+?KEY(?:\+?BLOCK)?-+|PuTTY-User-Key-File-\d:|AGE-SECRET-KEY-1|b3BlbnNzaC1rZXktdjE|MI[A-Za-z\d+/]{4}IBA(?:DANBgkqhkiG9w0BAQEFAAS|AKC?[AB])|MC4CAQAwBQYDK2V[uw]BCIEI|MHcCAQEEI|MIGHAgEAMBMGByqGSM49)[\w+/=:,\\-]*/g;

export function privateKeyBytes(text: string): number {
  return PRIVATE_KEY_HINT.test(text) ? matchedBytes(squeeze(text), PRIVATE_KEY) : 0;
}
