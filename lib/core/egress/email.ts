import addresses from "email-addresses";
import { type Address, lowerAscii, type Refusal, UNSEEN } from "./destination";
import { readHost } from "./host";

export const MAIL_SERVICE = "mail";

const MAX_MAILBOX_LENGTH = 512;
/** The common shapes, for which the full grammar is needlessly slow. */
const PLAIN = /^([\w+'-]+(?:\.[\w+'-]+)*)@([\w.-]+)$/;
const PLAIN_NAME = /^(?:"[^"]*" *|[\p{L}\p{N} '_-]*)<([^<>]*)>$/u;
/** `%` and `!` ask a server to relay, `=?` starts an encoded word, and quotes can hide a second address. */
const RELAYING_LOCAL = /[%!"@\s,;:<>()[\]]|=\?/;
const ADDRESS_IN_NAME = /[^\s"]@[^\s"<>@.]+\.[^\s"<>@][^<>]*<[^<>]*>$/;

/** Splits at the commas and semicolons that stand outside quotes. */
export function splitMailList(text: string): string[] {
  const pieces: string[] = [];
  let start = 0;
  for (const { 0: found, index } of text.matchAll(/"[^"]*"?|[,;]/g)) {
    if (found.startsWith('"')) continue;
    pieces.push(text.slice(start, index));
    start = index + 1;
  }
  pieces.push(text.slice(start));
  return pieces.map((piece) => piece.trim()).filter((piece) => piece !== "");
}

/** Reads trimmed text as one mailbox, with or without a display name. */
export function readEmail(text: string): Address | Refusal {
  if (text.length > MAX_MAILBOX_LENGTH) {
    return { problem: `The mail address is longer than the limit of ${MAX_MAILBOX_LENGTH} characters.` };
  }
  if (UNSEEN.test(text)) return { problem: "The mail address holds a control or invisible character." };
  if (text.includes("\\")) {
    return { problem: "The mail address holds a backslash, which parsers read differently." };
  }
  const written = withoutEcho(text.replace(/^mailto:/i, ""));
  if (ADDRESS_IN_NAME.test(written)) return { problem: "The display name is another mail address." };
  const mailbox = parseMailbox(written);
  if (!mailbox) return { problem: "The value does not parse as a mail address." };
  if (RELAYING_LOCAL.test(mailbox.local)) {
    return {
      problem: "The part before the @ could make a mail server pass the message on to another address.",
    };
  }
  const host = readHost(mailbox.domain);
  if (!host) return { problem: "The mail address has no valid domain." };
  const local = lowerAscii(mailbox.local);
  return { value: `${local}@${host}`, route: { service: MAIL_SERVICE, host, steps: [local] } };
}

/** Mail programs repeat the address as the name of someone who has none: `lee@example.com <lee@example.com>`. */
function withoutEcho(text: string): string {
  const [, name, address] = /^([^<>@]*@[^<>]*)<(?:mailto:)?([^<>]+)>$/i.exec(text) ?? [];
  if (!name || !address) return text;
  const isEcho = (word: string): boolean =>
    lowerAscii(word.replace(/^'(.*)'$/, "$1")) === lowerAscii(address);
  return `${name.replace(/[^\s"()]+/g, (word) => (isEcho(word) ? "" : word))}<${address}>`.trim();
}

function parseMailbox(text: string): { local: string; domain: string } | undefined {
  const [, local, domain] = PLAIN.exec(PLAIN_NAME.exec(text)?.[1] ?? text) ?? [];
  if (local && domain) return { local, domain };

  // Lenient parsers take an address out of a comment, and nested comments are slow to parse.
  const unquoted = text.replace(/"[^"]*"/g, "");
  if (unquoted.split("@").length !== 2 || /\([^)]*[("]/.test(text)) return undefined;
  const parsed = addresses.parseOneAddress({ input: text, rfc6532: true });
  // An empty pair of quotes leaves no trace but an empty word.
  if (parsed?.type !== "mailbox" || parsed.local.split(".").includes("")) return undefined;
  // The grammar also allows quotes, comments and spaces inside the address, which not every mailer removes.
  return unquoted.includes(parsed.address) ? parsed : undefined;
}
