import type { DestinationKind } from "@/lib/core/schema/policy";

/** Folds case, spaces and punctuation, so that `E-mail address` is `emailaddress`. */
export function foldWord(text: string): string {
  return text.toLowerCase().replace(/[\s_:.-]+/g, "");
}

const WORDS: [DestinationKind, RegExp][] = [
  ["email", /^(?:e?mails?|e?mailaddress(?:es)?|e?maildomains?)$/],
  ["url", /^(?:urls?|hosts?|hostnames?|websites?|ips?|ipaddress(?:es)?|ipranges?|cidrs?)$/],
  ["account", /^(?:accounts?|accountnumbers?|ibans?)$/],
  ["channel", /^channels?$/],
  ["user", /^(?:users?|userids?|usernames?)$/],
];

/** The kind that a cell or a column's title names. */
export function kindNamed(text: string): DestinationKind | undefined {
  const word = foldWord(text);
  return WORDS.find(([, pattern]) => pattern.test(word))?.[0];
}

/** Also finds it among other words, as in "Contact Email". The last one counts: "Account email" is mail. */
export function kindInTitle(title: string): DestinationKind | undefined {
  const words = title.replace(/(?<=\p{Ll})(?=\p{Lu})/gu, " ").split(/[^\p{L}]+/u);
  return kindNamed(title) ?? words.map(kindNamed).findLast(Boolean);
}

const LOOKS: [DestinationKind, RegExp][] = [
  [
    "url",
    /^(?:https?:\/\/|www\.|\*\.[^@\s]+$|\[|\d+(?:\.\d+){3}(?:[:/]|$)|[\da-f]*:[\da-f]*:[\da-f:.]*(?:\/\d+)?$)/i,
  ],
  ["url", /^[\p{L}\p{N}-]+(?:\.[\p{L}\p{N}-]+)*\.\p{L}+(?:\/\S*|:\d+\S*)$/u],
  ["email", /<[^<>]+@[^<>]+>$|^[^\s@]*@[^\s@]+\.[^\s@]+$/],
  ["account", /^[a-z]{2}\d{2}(?: ?[a-z\d]{4}){2,7} ?[a-z\d]{0,4}$/i],
  ["user", /^@[\w-]+$/],
];

/** The kind that a value can only be. `example.com` has none: it is a host, and a mail domain too. */
export function evidentKind(text: string): DestinationKind | undefined {
  return text.length > 512 ? undefined : LOOKS.find(([, pattern]) => pattern.test(text))?.[0];
}

/** Whether it has the shape of a destination, even if of no one kind. */
export function looksLikeDestination(text: string): boolean {
  return (
    evidentKind(text) !== undefined || (text.length <= 512 && /^#\S+$|^\S+\.\p{L}+$|^\d{6,}$/u.test(text))
  );
}
