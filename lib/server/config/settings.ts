import { homedir } from "node:os";
import path from "node:path";
import envPaths from "env-paths";
import { z } from "zod";
import { Email } from "@/lib/core/schema/common";
import { SlackChannel, TargetUrl } from "@/lib/core/schema/notify";
import { Password } from "@/lib/core/schema/person";
import { StartupError } from "@/lib/shared/startup-error";
import { type OidcSettings, OidcVariables, readOidcSettings } from "./oidc-settings";

export interface Settings {
  port: number;
  host: string;
  /** The public origin, without a trailing slash. */
  url: string;
  dataDir: string;
  databaseUrl?: string;
  secret?: string;
  /** Read only by `admin replace-secret`. */
  newSecret?: string;
  /** Requests a second for each key; 0 is no limit. */
  rateLimit: number;
  /** The first admin, created if there is none. */
  admin?: { email: string; password?: string };
  passwords: boolean;
  oidc?: OidcSettings;
  slack?: { token: string; channel: string };
  slackApiUrl?: string;
}

const Origin = z
  .url({ protocol: /^https?$/, error: "must start with http:// or https://, as in https://example.com" })
  .transform((text) => new URL(text))
  .refine((url) => url.href === `${url.origin}/`, "must be an origin alone, with no path, query or user")
  .transform((url) => url.origin);

const DatabaseUrl = z
  .string()
  .regex(/^postgres(ql)?:\/\//i, "must look like postgresql://user:password@host:5432/database")
  .refine(
    (url) => !/#|^[^/]*\/\/[^/]*\/[^?]*@|^[^/]*\/\/[^/]*\?[^=]*@/.test(url),
    "has a #, / or ? in its password: write them as %23, %2F and %3F",
  )
  .refine(
    (url) => !/[?&]schema=(?!public(&|$))/.test(url),
    "names a schema, but only `public` is used: give Countersign a database of its own",
  );

export const Variables = z.object({
  PORT: wholeNumber(1, 65535, "must be a whole number from 1 to 65535").default(3000),
  HOST: z
    .string()
    .transform((host) => host.replace(/^\[(.*)\]$/, "$1"))
    .refine(
      (host) => z.ipv6().safeParse(host).success || z.hostname().safeParse(host).success,
      "must be an address or a host name alone, as in 127.0.0.1 or 0.0.0.0",
    )
    .default("127.0.0.1"),
  COUNTERSIGN_URL: Origin.optional(),
  COUNTERSIGN_DATA_DIR: z
    .string()
    .transform((folder) => path.resolve(folder.replace(/^~(?=$|[\\/])/, () => homedir())))
    .default(() => envPaths("countersign", { suffix: "" }).data),
  DATABASE_URL: DatabaseUrl.optional(),
  COUNTERSIGN_SECRET: z.string().optional(),
  COUNTERSIGN_NEW_SECRET: z.string().optional(),
  COUNTERSIGN_RATE_LIMIT: wholeNumber(
    0,
    1e9,
    "must be a whole number of requests a second, or 0 for no limit",
  ).default(20_000),
  COUNTERSIGN_ADMIN_EMAIL: Email.optional(),
  COUNTERSIGN_ADMIN_PASSWORD: Password.optional(),
  COUNTERSIGN_PASSWORDS: z.stringbool("must be on or off").default(true),
  ...OidcVariables.shape,
  SLACK_BOT_TOKEN: z
    .string()
    .regex(/^[!-~]+$/, "must be one token, as in xoxb-…")
    .optional(),
  SLACK_CHANNEL: SlackChannel.optional(),
  SLACK_API_URL: TargetUrl.optional(),
});

export function readSettings(env: Record<string, string | undefined>): Settings {
  const parsed = Variables.safeParse(
    Object.fromEntries(Object.keys(Variables.shape).map((name) => [name, tidy(name, env[name])])),
  );
  if (!parsed.success) {
    throw new StartupError(
      parsed.error.issues.map((issue) => `${issue.path.join()}: ${issue.message}`).join("\n"),
    );
  }
  const { COUNTERSIGN_ADMIN_EMAIL: email, COUNTERSIGN_ADMIN_PASSWORD: password, ...given } = parsed.data;
  const passwords = given.COUNTERSIGN_PASSWORDS;
  const oidc = readOidcSettings(given);
  if (!passwords && !oidc) {
    throw new StartupError(
      "COUNTERSIGN_PASSWORDS=off would leave no way to sign in. Set COUNTERSIGN_OIDC_ISSUER, _CLIENT_ID and _CLIENT_SECRET first.",
    );
  }
  if (passwords && !email !== !password) {
    throw new StartupError("Set both COUNTERSIGN_ADMIN_EMAIL and COUNTERSIGN_ADMIN_PASSWORD, or neither.");
  }
  const { SLACK_BOT_TOKEN: token, SLACK_CHANNEL: channel } = given;
  if (token && !channel) {
    throw new StartupError("SLACK_BOT_TOKEN needs SLACK_CHANNEL, the channel that held calls go to.");
  }
  return {
    port: given.PORT,
    host: given.HOST,
    url: given.COUNTERSIGN_URL ?? new URL(`http://localhost:${given.PORT}`).origin,
    dataDir: given.COUNTERSIGN_DATA_DIR,
    databaseUrl: given.DATABASE_URL,
    secret: given.COUNTERSIGN_SECRET,
    newSecret: given.COUNTERSIGN_NEW_SECRET,
    rateLimit: given.COUNTERSIGN_RATE_LIMIT,
    admin: email ? { email, password } : undefined,
    passwords,
    oidc,
    slack: token && channel ? { token, channel } : undefined,
    slackApiUrl: given.SLACK_API_URL,
  };
}

/** Env files leave line ends, and `docker --env-file` leaves quotes. A password loses only the line end. */
function tidy(name: string, value = ""): string | undefined {
  const bare = value
    .trim()
    .replace(/^(["'])(.*)\1$/, "$2")
    .trim();
  if (bare === "") return undefined;
  return name.endsWith("_PASSWORD") ? value.replace(/\r?\n?$/, "") : bare;
}

/** Takes 20000, 20,000 and 20_000. */
function wholeNumber(min: number, max: number, message: string): z.ZodType<number, string> {
  return z
    .string()
    .regex(/^(\d+|\d{1,3}([,_ ]\d{3})+)$/, message)
    .transform((digits) => Number(digits.replace(/\D/g, "")))
    .refine((number) => number >= min && number <= max, message);
}
