import { z } from "zod";
import { Email } from "@/lib/core/schema/common";
import type { SsoRefusal } from "@/lib/core/schema/person";
import type { OidcSettings } from "@/lib/server/config/oidc-settings";

/** From a token that is already checked to be the configured issuer's. */
export interface Claims {
  sub: string;
  email?: unknown;
  email_verified?: unknown;
  /** Microsoft Entra's word that the owner of the address's domain is verified. It sends no `email_verified`. */
  xms_edov?: unknown;
  /** The Google Workspace domain that manages the account. */
  hd?: unknown;
  name?: unknown;
}

const GOOGLE = "https://accounts.google.com";
const GMAIL_DOMAINS = ["gmail.com", "googlemail.com"];

/** Providers differ in how they write a flag. */
const YES: unknown[] = [true, "true", "True", 1, "1"];

/** ASCII is checked first, since lower case would turn the Kelvin sign into someone else's k. */
const ClaimedEmail = z
  .string()
  .regex(/^[!-~]+$/)
  .pipe(Email);

function verifiedFlag(claims: Claims): unknown {
  return claims.email_verified ?? claims.xms_edov;
}

function domainOf(email: string): string {
  return email.slice(email.lastIndexOf("@") + 1);
}

/** Whether these claims say whose address it is, either way, so that userinfo need not be asked. */
export function settlesAddress(claims: Claims): boolean {
  return claims.email !== undefined && verifiedFlag(claims) !== undefined;
}

/** The address, if the provider can vouch that it is this account's today. */
export function provenEmail(oidc: OidcSettings, claims: Claims): { email: string } | { refusal: SsoRefusal } {
  const email = ClaimedEmail.safeParse(claims.email).data;
  if (!email || !YES.includes(verifiedFlag(claims))) return { refusal: "Unverified" };
  // A personal Google account stays verified for an address that its owner could once read, such as a former job's.
  const isPersonal = oidc.issuer === GOOGLE && !claims.hd && !GMAIL_DOMAINS.includes(domainOf(email));
  return isPersonal ? { refusal: "PersonalAccount" } : { email };
}

/** Whether this proven address may join without an invitation. */
export function isOfOurDomain(oidc: OidcSettings, { hd }: Claims, email: string): boolean {
  const mustBeManaged = oidc.issuer === GOOGLE || hd !== undefined;
  return domainOf(email) === oidc.domain && (!mustBeManaged || String(hd).toLowerCase() === oidc.domain);
}
