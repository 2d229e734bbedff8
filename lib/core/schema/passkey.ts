import { z } from "zod";
import { Name, Timestamp } from "./common";

const Bytes = z
  .string()
  .max(16_384)
  .regex(/^[\w-]+$/, "Must be base64url");

const Credential = z.object({ id: Bytes.max(1400), rawId: Bytes, type: z.literal("public-key") });

/** What `navigator.credentials.get` returns, as JSON. */
export const Assertion = Credential.extend({
  response: z.object({ clientDataJSON: Bytes, authenticatorData: Bytes, signature: Bytes }),
});
export type Assertion = z.infer<typeof Assertion>;

/** What `navigator.credentials.create` returns, as JSON. */
const NewCredential = Credential.extend({
  response: z.object({
    clientDataJSON: Bytes,
    attestationObject: Bytes,
    transports: z
      .array(z.string().regex(/^[a-z-]{1,32}$/))
      .max(16)
      .default([]),
  }),
});

/** WebAuthn's options as JSON, to hand to the browser as they are. */
export const PasskeyOptions = z.object({ challenge: z.string() }).meta({ additionalProperties: true });

/**
 * Only a `confirmed` passkey approves. A `waiting` one signs in. A `restored` one does neither, since it may
 * have been removed after the backup was made.
 */
export const PasskeyStatus = z.enum(["confirmed", "waiting", "restored", "removed"]);
export type PasskeyStatus = z.infer<typeof PasskeyStatus>;

export const Passkey = z.object({
  id: z.string(),
  name: z.string(),
  holder: z.object({ id: z.string(), name: z.string(), email: z.string() }),
  status: PasskeyStatus,
  created_at: Timestamp,
  last_used_at: Timestamp.nullable(),
});
export type Passkey = z.infer<typeof Passkey>;

/** What a person shows besides their cookie. `sign_on` is a single sign-on within the last five minutes. */
export const Check = z.enum(["passkey", "password", "sign_on"]);
export type Check = z.infer<typeof Check>;

export const OwnPasskeys = z.object({
  passkeys: z.array(Passkey),
  /** What adding, confirming or removing one takes. */
  check: Check,
  /** Whose passkeys they can confirm. An admin confirms their own only while no admin has had a confirmed one. */
  confirms: z.enum(["anyone", "self", "nobody"]),
  /** The passkeys that the console keeps in front of this person: their own, and for an admin everyone's. */
  notices: z.array(Passkey),
});
export type OwnPasskeys = z.infer<typeof OwnPasskeys>;

export const PasskeyChange = z.discriminatedUnion("purpose", [
  z.strictObject({ purpose: z.literal("add") }),
  z.strictObject({ purpose: z.enum(["remove", "confirm"]), passkey_id: z.uuid().toLowerCase() }),
]);
export type PasskeyChange = z.infer<typeof PasskeyChange>;

/** The answer to a `Check`. A fresh sign-on needs neither field. */
export const Shown = z.strictObject({ assertion: Assertion, password: z.string().max(1024) }).partial();
export type Shown = z.infer<typeof Shown>;

export const AddPasskey = z.strictObject({ name: Name, credential: NewCredential });
export type AddPasskey = z.infer<typeof AddPasskey>;

/** All that it takes to check an assertion again, offline. Bytes are in base64url, and the key in COSE form. */
export const PasskeyProof = z.object({
  passkey_id: z.string(),
  origin: z.string(),
  public_key: z.string(),
  authenticator_data: z.string(),
  client_data: z.string(),
  signature: z.string(),
});
export type PasskeyProof = z.infer<typeof PasskeyProof>;

/** Null if browsers offer passkeys at this origin. */
export function whyNoPasskeys(origin: string): string | null {
  const { protocol, hostname } = new URL(origin);
  const isAddress = /^\[|^[\d.]+$/.test(hostname);
  if (!isAddress && (protocol === "https:" || /(^|\.)localhost$/.test(hostname))) return null;
  return `Passkeys need a domain name with HTTPS, or localhost, and ${origin} is ${isAddress ? "an IP address" : "plain HTTP"}. Whoever runs the server can change COUNTERSIGN_URL.`;
}
