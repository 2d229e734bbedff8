// Values that are sent as one string, and that the tool takes apart again.

export interface Packed {
  /** Each string, and each key that could be an address, with the nearest key above it. */
  members: { name: string; text: string; isKey?: true }[];
  /** False if only a forgiving parser would take it apart. */
  isCertain: boolean;
}

/** A string in either quotes, a comment, a sign, or a bare word. Each matches where it starts, so the scan is linear. */
const TOKEN =
  /"([^"\\]*(?:\\.[^"\\]*)*)"?|'([^'\\]*(?:\\.[^'\\]*)*)'?|\/\/[^\r\n]*|\/\*.*?(?:\*\/|$)|[[\]{}(),:]|[^\s"'[\]{}(),:]+/gs;
const COLON = /\s*:(?!\/\/)/y;
const SCALAR = /^(?:[-+.\d][\w.+-]*|true|false|null|none|nan|infinity|undefined)$|^\/[/*]/i;
const OPENS_AS_JSON = /^(?:\[\s*["'[{]|\{\s*["']?[\w$-]{1,64}["']?\s*:)/;
const ESCAPE = /\\(?:u([\da-fA-F]{4})|x([\da-fA-F]{2})|(.))/gs;
const CONTROLS: Record<string, string> = { b: "\b", f: "\f", n: "\n", r: "\r", t: "\t" };
const FORM = /^[\w.%[\]-]{1,64}=\S+$/;

function unescaped(literal: string): string {
  if (!literal.includes("\\")) return literal;
  return literal.replace(ESCAPE, (_, unit?: string, byte?: string, sign = "") =>
    sign ? (CONTROLS[sign] ?? sign) : String.fromCharCode(Number.parseInt(unit ?? byte ?? "", 16)),
  );
}

export function mayBeJson(text: string): boolean {
  return /^["[{]/.test(text.trimStart()) && /["\]}]/.test(text.trimEnd().slice(-1));
}

/**
 * Scans instead of parsing, because tools parse more than `JSON.parse` does: Python's quotes, comments, a value a
 * line, a missing bracket. Of a repeated key it gives every value, since parsers differ on which one counts.
 */
function unpackJson(text: string, outerName: string): Packed | undefined {
  const members: Packed["members"] = [];
  const above: string[] = [];
  const isForgiven = OPENS_AS_JSON.test(text);
  let [name, isCertain] = [outerName, true];
  for (const { 0: token, 1: double, 2: single, index } of text.matchAll(TOKEN)) {
    if (token === "[" || token === "{" || token === "(") above.push(name);
    else if (token === "]" || token === "}" || token === ")") name = above.pop() ?? outerName;
    else if (token !== "," && token !== ":") {
      const literal = double ?? single;
      COLON.lastIndex = index + token.length;
      if (above.length > 0 && COLON.test(text)) {
        name = unescaped(literal ?? token);
        if (/[@/]/.test(name)) members.push({ name: above.at(-1) ?? outerName, text: name, isKey: true });
      } else if (literal !== undefined) members.push({ name, text: unescaped(literal) });
      else if (SCALAR.test(token)) continue;
      else if (isForgiven) isCertain = false;
      else return undefined;
    }
  }
  return members.length > 0 ? { members, isCertain } : undefined;
}

/** The strings in trimmed text that is JSON or a form's fields. */
export function unpack(text: string, name: string): Packed | undefined {
  if (/^["'[{(]/.test(text)) return unpackJson(text, name);
  if (!FORM.test(text)) return undefined;
  return {
    members: Array.from(new URLSearchParams(text), ([name, text]) => ({ name, text })),
    isCertain: false,
  };
}
