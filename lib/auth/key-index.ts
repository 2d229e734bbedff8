import type { ApiKey } from "@/lib/db/generated/client";
import { type KeyActor, keyActor, lineOf } from "./actor";

/** Times are milliseconds since 1970, and Infinity for never. */
export interface KeyIndex {
  keysByHash: ReadonlyMap<string, KeyActor>;
  /** When each key that is not revoked expires. */
  keysEnd: ReadonlyMap<string, number>;
  /** When the session tokens that each key was given stop: with the last key of its line. */
  tokensEnd: ReadonlyMap<string, number>;
}

function endOf(key: ApiKey): number {
  return key.expiresAt?.getTime() ?? Infinity;
}

export function indexKeys(keys: ApiKey[]): KeyIndex {
  const standing = keys.filter((key) => !key.revokedAt);
  const linesEnd = new Map<string, number>();
  for (const key of standing) linesEnd.set(lineOf(key), Math.max(endOf(key), linesEnd.get(lineOf(key)) ?? 0));
  return {
    keysByHash: new Map(standing.map((key) => [key.hash, keyActor(key)])),
    keysEnd: new Map(standing.map((key) => [key.id, endOf(key)])),
    // A revoked key's sessions have been ended, so their tokens can only read how their calls closed.
    tokensEnd: new Map(keys.map((key) => [key.id, linesEnd.get(lineOf(key)) ?? endOf(key)])),
  };
}
