import { hash, hkdfSync, randomBytes } from "node:crypto";

export const SESSION_TOKEN_PREFIX = "cs_session_";

export function newCredential(prefix: string): string {
  return prefix + randomBytes(32).toString("base64url");
}

/** Credentials hold 256 random bits, so a fast hash is enough to store them. */
export function sha256(text: string): string {
  return hash("sha256", text);
}

/** One independent key for each purpose, the same on every replica. */
export function deriveKey(secret: string, purpose: string): Buffer {
  return Buffer.from(hkdfSync("sha256", secret, "countersign", purpose, 32));
}
