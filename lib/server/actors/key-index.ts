import { AppError } from "@/lib/core/errors";
import type { ApiKey, Session } from "@/lib/server/db/generated/client";
import { type Actor, isKey, type KeyActor, keyActor, lineOf } from "./actor";

/** Times are milliseconds since 1970, and Infinity for never. */
export interface KeyIndex {
  keysByHash: ReadonlyMap<string, KeyActor>;
  /** When each key that is not revoked expires. */
  keysEnd: ReadonlyMap<string, number>;
  /** When the session tokens that each key was given stop: with the last key of its line. */
  tokensEnd: ReadonlyMap<string, number>;
  /** By the id of each app key that is not revoked, what it writes on the sessions that it opens or resumes. */
  vouchers: ReadonlyMap<string, string>;
  /** How many keys have been revoked. */
  revocations: number;
}

function endOf(key: ApiKey): number {
  return key.suspended ? 0 : (key.expiresAt?.getTime() ?? Infinity);
}

export function indexKeys(keys: ApiKey[]): KeyIndex {
  const standing = keys.filter((key) => !key.revokedAt);
  const linesEnd = new Map<string, number>();
  for (const key of standing) linesEnd.set(lineOf(key), Math.max(endOf(key), linesEnd.get(lineOf(key)) ?? 0));
  return {
    keysByHash: new Map(standing.map((key) => [key.hash, keyActor(key)])),
    keysEnd: new Map(standing.map((key) => [key.id, endOf(key)])),
    // A revoked key's sessions are over, so their tokens can only read how their calls closed.
    tokensEnd: new Map(keys.map((key) => [key.id, linesEnd.get(lineOf(key)) ?? endOf(key)])),
    revocations: keys.length - standing.length,
    vouchers: new Map(
      standing.filter((key) => key.kind === "app").map((key) => [key.id, `${key.id}:${key.generation}`]),
    ),
  };
}

/** In milliseconds since 1970. An expiry raises no epoch, so every check compares this with the clock. */
export function validUntil(actor: Actor, keys: KeyIndex): number {
  if (actor.type === "session_token") return keys.tokensEnd.get(actor.keyId) ?? 0;
  return isKey(actor) ? (keys.keysEnd.get(actor.id) ?? 0) : Infinity;
}

export function unknownCredential(): AppError {
  return new AppError("unauthenticated", "This key or token is unknown, expired, revoked or suspended.");
}

export function assertStillValid(actor: Actor, keys: KeyIndex): void {
  if (validUntil(actor, keys) <= Date.now()) throw unknownCredential();
}

/** True from the commit that revokes a key on whose word the session rests, before any job has marked it. */
export function hasEnded(session: Pick<Session, "endedAt" | "vouchers">, keys: KeyIndex): boolean {
  const stands = (voucher: string): boolean =>
    keys.vouchers.get(voucher.slice(0, voucher.indexOf(":"))) === voucher;
  return session.endedAt !== null || !session.vouchers.every(stands);
}
