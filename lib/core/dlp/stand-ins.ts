// Tells a secret from what stands in for one. Only a whole value is a stand-in, and only if every piece of it is
// known, so that none has room for a real secret.

/** Nothing is found in a stand-in, and a person is asked about what is unsure. */
export type Reality = "secret" | "unsure" | "stand_in";

/** No stand-in is longer, which bounds the cost of the patterns. */
const LONGEST = 256;

const SECRET_NOUN = "password|passwd|passphrase|pass|pwd|pw|secret|token|key|credential";
const STAND_IN_MARK = "redacted|placeholder|masked|hidden|removed";
const OTHER_WORDS =
  `your|my|the|a|some|own|this|is|not|real|actual|new|strong|random|secure|super|insert|enter|put|paste|add
  |replace|change|me|with|goes|here|example|sample|dummy|fake|test|live|value|id|api|access|auth|oauth|personal|private
  |app|bot|user|name|admin|root|db|database|client|server|proxy|project|account|service|webhook|signing|encoded|url
  |postgres|pg|mysql|mongo|redis|smtp|aws|github|gitlab|slack|stripe|openai|anthropic|google|npm|rsa`.replace(
    /\s/g,
    "",
  );
const WORDS = `${SECRET_NOUN}|${STAND_IN_MARK}|${OTHER_WORDS}`.split("|").sort((a, b) => b.length - a.length);
const KNOWN_PIECE = new RegExp(
  String.raw`^aSy|^\d-|api\d\d|1234567890?|y{3,}|${WORDS.join("|")}|[x0*•.…_\s-]+`,
  "gi",
);
const NAMES_SECRET = new RegExp(`${SECRET_NOUN}|${STAND_IN_MARK}`, "i");
const COUNTING = "01234567890 abcdefghijklmnopqrstuvwxyz";

/** From the vendors' own documentation, without their prefixes: AWS, Stripe, GitHub. */
const EXAMPLE_KEYS = new Set([
  "IOSFODNN7EXAMPLE",
  "I44QH8DHBEXAMPLE",
  "111111111EXAMPLE",
  "222222222EXAMPLE",
  "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY",
  "wJalrXUtnFEMI/K7MDENG+bPxRfiCYEXAMPLEKEY",
  "je7MtGbClwBF/2Zp9Utk/h3yCo8nvbEXAMPLEKEY",
  "4eC39HqLyjWDarjtT1zdp7dc",
  "BQokikJOvBiI2HlWgH4olfQ2",
  "16C7e42F292c6912E7710c838347Ae178B4a",
]);
/** The signatures of jwt.io's samples, and how their claims start. */
const EXAMPLE_JWT =
  /^[\w-]{36}\.eyJzdWIiOiIxMjM0NTY3ODkwIiwibmFtZSI6IkpvaG4gRG9lIiwi[\w-]{14,40}\.(?:SflKxwRJSMeKKF2QT4fwpMeJf36POk6yJV_adQssw5c|KMUFsIDTnFmyG3nMiGM6H9FNFUROf3wh7SmqJp-QV30|TJVA95OrM7E2cBab30RMHrHDcEfxjoYZgeFONFh7HgQ)$/;

/** Published for testing by Stripe, PayPal, Braintree, Authorize.Net, Worldpay and Adyen. */
const TEST_CARDS = new Set(
  `4242424242424242 4000056655665556 5555555555554444 2223003122003222 5200828282828210 5105105105105100
  378282246310005 371449635398431 6011111111111117 6011000990139424 6011981111111113 3056930009020004 36227206271667
  3566002020360505 6200000000000005 6200000000000047 6205500000000000004 6555900000604105 378734493671000
  30569309025904 38520000023237 3530111333300000 4111111111111111 4012888888881881 4222222222222 4005519200000004
  4009348888881881 4012000033330026 4012000077777777 4217651111111119 4500600000000061 2223000048400011
  6304000000000000 370000000000002 38000000000006 6011000000000012 5424000000000015 4007000000027 4012888818888
  2223000010309703 4444333322221111 5454545454545454 4917610000000000 4462030000000000 4484070000000000
  6011000400000000 3528000700000000 36700102000000 6759649826438453 4111111145551142 5555444433331111
  5555341244441115 4988438843884305 2222400070000005`.split(/\s+/),
);
/** Stripe has one for each country and each way of failing. */
const STRIPE_SCENARIO = /^400000\d{3}000\d{4}$/;

export function isTestCard(digits: string): boolean {
  return TEST_CARDS.has(digits) || STRIPE_SCENARIO.test(digits);
}

/** How often the text changes between digits and letters, or to a capital. Words seldom do. */
export function changesIn(text: string): number {
  return text.match(/[a-z][A-Z]|[A-Za-z]\d|\d[A-Za-z]/g)?.length ?? 0;
}

/** Whether it is nothing but words such as “your key here”, and rows of x, zeros or dots. */
export function isFiller(text: string): boolean {
  return text !== "" && text.length <= LONGEST && text.replace(KNOWN_PIECE, "") === "";
}

/** How many characters neither repeat the one before nor count on from it. */
function surprisesIn(text: string): number {
  const lower = text.toLowerCase();
  return [...lower].filter(
    (char, at) => char !== lower[at - 1] && !COUNTING.includes(`${lower[at - 1]}${char}`),
  ).length;
}

/** `body` is what follows a token's prefix. */
export function realityOfToken(body: string): Reality {
  if (EXAMPLE_KEYS.has(body) || isFiller(body) || /^(?:x+|X+)$/.test(body)) return "stand_in";
  if (body.length > LONGEST) return "secret";
  const isPhrase = /^[a-z]{1,12}(?:[_-][a-z]{1,12}){2,}$/i.test(body) && changesIn(body) === 0;
  const isLikeAnExample = /^[A-Z\d]{9}EXAMPLE$|^.{30}EXAMPLEKEY$/.test(body);
  const hasLittleLeft = surprisesIn(body) <= 6 || body.replace(KNOWN_PIECE, "").length <= 4;
  return isPhrase || isLikeAnExample || hasLittleLeft ? "unsure" : "secret";
}

/** `before` is the text that leads up to it. */
export function realityOfJwt(jwt: string, before: string): Reality {
  if (EXAMPLE_JWT.test(jwt)) return "stand_in";
  const [, claims = "", signature = ""] = jwt.split(".");
  if (isFiller(signature)) return "unsure";
  // Some stores sign a link with a token that names the link's own file.
  const [, file] = /"(?:url|path)":"([^"]{8,})"/.exec(Buffer.from(claims, "base64url").toString()) ?? [];
  return file && before.includes(`${file}?`) ? "unsure" : "secret";
}

const FORMAT_FIELD = /^(?:%[sv]|\$\d|\{\d?\}|\$?\{\{?)$/;
const VARIABLE =
  /^(?:[$#]?\{+(.+?)\}+|\$\((.+)\)|\$(?:env:)?(\w+)|%\((\w+)\)s|%(\w+)%|<%=(.+)%>|['`]\+(.+)\+['`])$/;
const WITH_DEFAULT = /^\$\{\w+:?[-=](.+)\}$/;
const BRACKETS = /^[<[(:]+|[>\])]+$/g;
/** Unlike `supersecret`, which someone may really use. */
const PLAINLY_A_LABEL = new RegExp(
  `^(?:my|db|user)?[_-]?(?:pass(?:word|wd)?|pwd?|token)$|your|here|insert|replace|example|xxx|${STAND_IN_MARK}`,
  "i",
);
const WEAK =
  /^(?:postgres|mysql|redis|mongo|rabbitmq|minioadmin|root|admin|guest|test|dev|example|changeme|changeit|p[a@]ssw[o0]rd)(?:1|123|1234|!)?$/i;
const LOCAL_HOST = /^(?:127\.0\.0\.1|[a-z]+|(?:[\w-]+\.)*example\.(?:com|org|net))$/i;

function realityOfVariable(name: string): Reality {
  if (/\d\D*\d/.test(name.replace(/(?:base|b)64|(?<=^|_)[A-Z]{0,2}\d(?=_|$)/gi, "")) || changesIn(name) > 4)
    return "secret";
  const isName = NAMES_SECRET.test(name) || /^[A-Z_]+$|^[a-z]{1,2}$/.test(name);
  return isName && /^[\w.'()[\]|:-]+$/.test(name) ? "stand_in" : "unsure";
}

/** A password in a URL, with that URL's host if it is known. */
export function realityOfPassword(written: string, host = ""): Reality {
  if (written.length > LONGEST) return /^\*+$/.test(written) ? "stand_in" : "secret";
  const password = written.replace(/%(?:2[04a]|3[ce]|[57][bd])(?!\w*%$)|%(?:3e|[57]d)/gi, decodeURIComponent);
  if (FORMAT_FIELD.test(password) || /^(?:x+|[*•.…]+)$/i.test(password)) return "stand_in";
  const [, fallback] = WITH_DEFAULT.exec(password) ?? [];
  if (fallback) return realityOfPassword(fallback, host);
  const variable = VARIABLE.exec(password)?.findLast(Boolean);
  if (variable) return realityOfVariable(variable);
  const bare = password.replace(BRACKETS, "");
  const isKnown = isFiller(bare);
  if (isKnown && (bare !== password || PLAINLY_A_LABEL.test(bare))) return "stand_in";
  if (WEAK.test(bare) || (isKnown && NAMES_SECRET.test(bare)))
    return LOCAL_HOST.test(host) ? "stand_in" : "unsure";
  const isWords = /^[a-z]+(?:[_ .-][a-z]+)*$/i.test(bare) && changesIn(bare) <= 2;
  const isLabel = /^[<[].*[>\]]$/.test(password) || /^your|here$|^[A-Z_]+_PASS(?:WORD)?$/i.test(bare);
  return isWords && isLabel ? "unsure" : "secret";
}

const SIGNED_SCOPE = /^(?:(?:\/|%2F|%252F)[\w-]{2,32}){3}(?:\/|%2F|%252F)aws4_request/i;
/** A link's other parameters include a session token of this length at most. */
const LINK_REACH = 4096;

/** A presigned link names the key that signed it, by an id that opens nothing. The id stands from `start` to `end`. */
export function realityOfAwsId(text: string, start: number, end: number): Reality {
  const before = text.slice(Math.max(0, start - 24), start);
  const isScoped = SIGNED_SCOPE.test(text.slice(end, end + 128));
  const isParameter = (isScoped ? /X-Amz-Credential(?:=|%3D)$/i : /AWSAccessKeyId(?:=|%3D)$/).test(before);
  if (!isScoped && !isParameter) return "secret";
  const isSigned = /Signature(?:=|%3D)\S{8}/i.test(
    text.slice(Math.max(0, start - LINK_REACH), end + LINK_REACH),
  );
  if (isParameter && isSigned) return "stand_in";
  return isScoped ? "unsure" : "secret";
}
