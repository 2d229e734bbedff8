import { randomBytes, scrypt, timingSafeEqual } from "node:crypto";
import { AppError } from "@/lib/core/errors";
import type { Settings } from "@/lib/server/config/settings";

// One of OWASP's equivalent scrypt settings; it needs 32 MiB for each hash.
const COST = { N: 2 ** 15, r: 8, p: 3, maxmem: 64 * 1024 * 1024 };
const SCHEME = "scrypt-15-8-3";

function derive(password: string, salt: string): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    scrypt(password.normalize("NFKC"), salt, 32, COST, (error, key) =>
      error ? reject(error) : resolve(key),
    );
  });
}

export function assertPasswordsOn({ passwords }: Settings): void {
  if (!passwords) throw new AppError("forbidden", "Passwords are off on this server. Use single sign-on.");
}

export async function hashPassword(password: string): Promise<string> {
  const salt = randomBytes(16).toString("base64url");
  return [SCHEME, salt, (await derive(password, salt)).toString("base64url")].join("$");
}

/** Takes as long without a stored hash, so that timing does not tell who has an account. */
export async function verifyPassword(password: string, stored: string | null | undefined): Promise<boolean> {
  const [scheme, salt = "", expected = ""] = stored?.split("$") ?? [];
  const actual = await derive(password, salt);
  return scheme === SCHEME && timingSafeEqual(actual, Buffer.from(expected, "base64url"));
}
