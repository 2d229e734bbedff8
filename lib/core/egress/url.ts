import { type Address, type Refusal, UNSEEN } from "./destination";
import { readHost } from "./host";

/** A colon followed by a port does not end a scheme. */
const SCHEME = /^[a-z][a-z0-9+.-]*:(?!\d+(?:[/?#]|$))/i;
const WEB_ADDRESS = /^https?:\/\/([^/?#]*)([^?#]*)/i;
/** A slash or backslash, escaped once or more; a dot escaped more than once. */
const ESCAPED_SEPARATOR = /%(?:25)*(?:2f|5c)|%(?:25)+2e/i;
const ESCAPED_CONTROL = /%(?:25)*[01][0-9a-f]/i;
const DOT_SEGMENT = /\/(?:\.|%2e){1,2}(?:[/; ]|%3b|%20|$)/i;

export const ENCODED_SLASH =
  "The URL's path holds an encoded slash, which could lead out of the listed path. Only an entry for the whole host covers it.";

/** Servers resolve `..` and an encoded slash in different ways, so such a path is under no prefix. */
export function hasUnclearPath(path: string): boolean {
  return DOT_SEGMENT.test(path) || ESCAPED_SEPARATOR.test(path);
}

/** Reads trimmed text as one web address. */
export function readUrl(text: string): Address | Refusal {
  if (text === "") return { problem: "The URL is empty." };
  if (UNSEEN.test(text)) return { problem: "The URL holds a control or invisible character." };
  if (text.includes("\\")) return { problem: "The URL holds a backslash, which parsers read differently." };
  if (/\shttps?:\/\//i.test(text)) return { problem: "The value holds more than one URL." };

  const full = SCHEME.test(text) ? text : `https://${text}`;
  const [, authority, path = ""] = WEB_ADDRESS.exec(full) ?? [];
  if (authority === undefined) return { problem: "The URL does not start with https:// or http://." };
  if (authority.includes("@")) return { problem: "The URL has a user part before its host." };
  if (ESCAPED_CONTROL.test(path)) return { problem: "The URL's path holds an encoded control character." };

  const url = URL.parse(full);
  if (!url) return { problem: "The URL does not parse." };
  if (!authority.startsWith("[") && readHost(authority.replace(/:\d*$/, "")) !== url.hostname) {
    return { problem: "The URL's host is missing, or spelt in a way that parsers read differently." };
  }
  const route = {
    service: url.protocol + url.port,
    host: url.hostname,
    steps: url.pathname.split("/").slice(1),
  };
  if (!hasUnclearPath(path)) return { value: url.href, route };
  const address = { value: url.href, route: { ...route, steps: [] } };
  return ESCAPED_SEPARATOR.test(path) ? { ...address, literalRoute: route } : address;
}
