import type { DestinationKind } from "@/lib/core/schema/policy";

/** Where a URL or a mail address leads, in the pieces that the allowlist compares. */
export interface Route {
  /** What must be equal besides the host: a URL's scheme and port, or `mail`. */
  service: string;
  host: string;
  /** From wide to narrow: a URL's path segments, or a mail address's local part. */
  steps: string[];
}

export interface Address {
  /** Normalised, for display and comparing. */
  value: string;
  /** Absent for the kinds that are plain names. */
  route?: Route;
  /** For a URL with an encoded slash: where it leads if the server leaves that as it is. */
  literalRoute?: Route;
}

export interface Destination extends Address {
  path: string;
  kind: DestinationKind;
  /** The piece of the argument that it was read from. */
  raw: string;
  /** No rule names it, and it could as well be a file's path or an identifier. */
  guessed?: true;
}

/** `problem` is a sentence that never quotes the value, so it is safe wherever content is not. */
export interface Refusal {
  problem: string;
}

/** Control and invisible characters, and line breaks of any kind. */
export const UNSEEN = /[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}]/u;

/** Full case folding would turn the Kelvin sign into `k`, and so one name into another. */
export function lowerAscii(text: string): string {
  return text.replace(/[A-Z]+/g, (letters) => letters.toLowerCase());
}
