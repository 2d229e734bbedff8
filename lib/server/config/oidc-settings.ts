import { domainToASCII } from "node:url";
import { z } from "zod";
import { Name } from "@/lib/core/schema/common";
import { Role } from "@/lib/core/schema/person";
import { StartupError } from "@/lib/shared/startup-error";

export interface OidcSettings {
  /** Without a trailing slash. */
  issuer: string;
  clientId: string;
  clientSecret: string;
  /** Shown on the button. */
  name: string;
  /** Verified addresses in exactly this domain join without an invitation, in `role`. */
  domain?: string;
  role: Exclude<Role, "admin">;
}

export function withoutEndSlash(url: string): string {
  return url.replace(/\/$/, "");
}

const ENTRA = "https://login.microsoftonline.com";
const ENTRA_TENANT = /^\/[\da-f-]{36}\/v2\.0$/;

const Issuer = z
  .url({ protocol: /^https?$/, error: "must start with https://, as in https://login.example.com" })
  .transform((text) => new URL(text))
  .refine(
    (url) => url.protocol === "https:" || ["localhost", "127.0.0.1", "[::1]"].includes(url.hostname),
    "must use https://, unless the provider is on this machine",
  )
  .refine((url) => url.href === url.origin + url.pathname, "must have no query or user")
  .transform((url) => withoutEndSlash(url.href).replace(/\/\.well-known\/openid-configuration$/, ""))
  // Entra's other addresses, such as /common, publish another issuer than themselves, so every sign-in would fail.
  .refine(
    (issuer) => !issuer.startsWith(`${ENTRA}/`) || ENTRA_TENANT.test(issuer.slice(ENTRA.length)),
    `must name one tenant by its id, in lower case, as in ${ENTRA}/TENANT_ID/v2.0`,
  );

const ONE_DOMAIN = "must be one mail domain, as in example.com";

export const OidcVariables = z.object({
  COUNTERSIGN_OIDC_ISSUER: Issuer.optional(),
  COUNTERSIGN_OIDC_CLIENT_ID: z.string().optional(),
  COUNTERSIGN_OIDC_CLIENT_SECRET: z.string().optional(),
  COUNTERSIGN_OIDC_NAME: Name.optional(),
  COUNTERSIGN_OIDC_DOMAIN: z
    .string()
    .regex(/^[^/?#\\]+$/, ONE_DOMAIN)
    .transform((text) => domainToASCII(text.replace(/^\*?@/, "")))
    .pipe(z.string().regex(z.regexes.domain, ONE_DOMAIN))
    .optional(),
  COUNTERSIGN_OIDC_ROLE: z
    .string()
    .toLowerCase()
    .pipe(Role.exclude(["admin"], "must be requester, auditor or reviewer; only an admin makes an admin"))
    .optional(),
});

export function readOidcSettings(given: z.infer<typeof OidcVariables>): OidcSettings | undefined {
  if (OidcVariables.keyof().options.every((name) => given[name] === undefined)) return undefined;
  const required = (name: `COUNTERSIGN_OIDC_${"ISSUER" | "CLIENT_ID" | "CLIENT_SECRET"}`): string => {
    const value = given[name];
    if (value) return value;
    throw new StartupError(`Single sign-on also needs ${name}.`);
  };
  return {
    issuer: required("COUNTERSIGN_OIDC_ISSUER"),
    clientId: required("COUNTERSIGN_OIDC_CLIENT_ID"),
    clientSecret: required("COUNTERSIGN_OIDC_CLIENT_SECRET"),
    name: given.COUNTERSIGN_OIDC_NAME ?? "single sign-on",
    domain: given.COUNTERSIGN_OIDC_DOMAIN,
    role: given.COUNTERSIGN_OIDC_ROLE ?? "requester",
  };
}
