import type { DestinationKind } from "@/lib/core/schema/policy";
import { type Address, lowerAscii, type Refusal, UNSEEN } from "./destination";
import { readEmail } from "./email";
import { readUrl } from "./url";

const NORMALISE_NAME = {
  account: (text: string): string =>
    text.replace(/[\s-]+/g, "").replace(/[a-z]+/g, (letters) => letters.toUpperCase()),
  channel: (text: string): string => lowerAscii(text.replace(/^#/, "")),
  user: (text: string): string => lowerAscii(text.replace(/^@/, "")),
};

/** Reads trimmed text as one address of a kind. Arguments and allowlist entries both come through here. */
export function readAddress(kind: DestinationKind, text: string): Address | Refusal {
  if (kind === "url") return readUrl(text);
  if (kind === "email") return readEmail(text);
  if (UNSEEN.test(text)) return { problem: `The ${kind} holds a control or invisible character.` };
  const value = NORMALISE_NAME[kind](text);
  return value === "" ? { problem: `The ${kind} is empty.` } : { value };
}
