const HTTPS = /^https:\/\//i;
const URL_SHAPE = /^(?:https?:\/\/)?[^\s/@]+\.\p{L}[^\s/@.]*(?:\/(\S*))?$/iu;
const MAX_URL_LENGTH = 2048;
const AMOUNT = /^(-?)(0|[1-9]\d{0,14}|[1-9]\d{0,2}(?:,\d{3}){1,4})(?:\.(\d{1,2}))?$/;
const ACCOUNT = /^(?:[A-Z]{2}\d\d(?:[ -]?[A-Z\d]){11,30}|\+?\d(?: ?\d){6,33})$/i;

/** One way to write a value that is still that very value. */
export interface Spelling {
  text: string;
  /** A URL goes without `https://`, and an account number may be grouped in any way. */
  kind: "url" | "account" | "plain";
  /** The end in which case matters: a URL's path and query, or all of a file's path. */
  exactEnd: string;
  /** Set if `https://` was taken off, so that the value is surely a link. */
  hasScheme?: boolean;
}

export function spellingsOf(text: string, isNumber: boolean): Spelling[] {
  const amount = AMOUNT.exec(text);
  if (amount) {
    const [, sign = "", whole = "", fraction = ""] = amount;
    const digits = whole.replaceAll(",", "");
    // As text, 1.1 and 1.10 may be two versions, and so may 2 and 2.0.
    let endings = /^(?:00)?$/.test(fraction) ? ["", ".00"] : [`.${fraction}`];
    if (isNumber) endings = fraction ? [`.${fraction}`, `.${fraction.padEnd(2, "0")}`] : ["", ".0", ".00"];
    const wholes = [digits, digits.replace(/\B(?=(?:\d{3})+$)/g, ",")];
    const forms = new Set(wholes.flatMap((form) => endings.map((ending) => sign + form + ending)));
    return [...forms].map(literally);
  }
  const url = text.length <= MAX_URL_LENGTH && !/\s/.test(text) ? URL_SHAPE.exec(text) : null;
  if (!url) return [literally(text)];
  const bare = text.replace(HTTPS, "");
  const [exactEnd, hasScheme] = [url[1] ?? "", bare !== text];
  return [{ text: url[1] === "" ? bare.slice(0, -1) : bare, kind: "url", exactEnd, hasScheme }];
}

function literally(text: string): Spelling {
  const isAccount = ACCOUNT.test(text) && /\d.*\d.*\d.*\d.*\d/.test(text);
  return {
    text,
    kind: isAccount ? "account" : "plain",
    exactEnd: /[/\\]/.test(text) && !/\s/.test(text) ? text : "",
  };
}
