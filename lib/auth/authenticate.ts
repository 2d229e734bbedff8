import { LRUCache } from "lru-cache";
import { AppError } from "@/lib/errors";
import type { Runtime } from "@/lib/runtime";
import type { Control } from "@/lib/store/control";
import { type Actor, isKey, type KeyActor, type TokenActor } from "./actor";
import { SESSION_TOKEN_PREFIX, sha256 } from "./credentials";

/** A token outlives its session by this much, only so that a waiting agent can read how its calls ended. */
const TOKEN_GRACE_MS = 3_600_000;

export type TokenCache = LRUCache<string, TokenActor>;

export function createTokenCache(): TokenCache {
  return new LRUCache({ max: 50_000, ttl: 60_000 });
}

function refused(): AppError {
  return new AppError("unauthenticated", "This key or token is unknown, expired or revoked.");
}

async function findToken(runtime: Runtime, hash: string): Promise<TokenActor | undefined> {
  const row = await runtime.db.prisma.sessionToken.findFirst({
    where: { hash, session: { expiresAt: { gt: new Date(Date.now() - TOKEN_GRACE_MS) } } },
  });
  if (!row) return undefined;
  const actor: TokenActor = { type: "session_token", id: row.sessionId, keyId: row.keyId };
  runtime.tokens.set(hash, actor);
  return actor;
}

/**
 * `checkedAtCommit` skips the round trip that proves the cached keys current. It is for operations that
 * answer only after a commit, since each commit checks its actor again.
 */
export async function authenticateBearer(
  runtime: Runtime,
  credential: string,
  checkedAtCommit: boolean,
): Promise<KeyActor | TokenActor> {
  const hash = sha256(credential);
  const isToken = credential.startsWith(SESSION_TOKEN_PREFIX);
  const token = isToken ? (runtime.tokens.get(hash) ?? (await findToken(runtime, hash))) : undefined;
  if (isToken && !token) throw refused();
  const validUnder = (control: Control): KeyActor | TokenActor | undefined => {
    const holder = token ?? control.keysByHash.get(hash);
    return holder && validUntil(holder, control) > Date.now() ? holder : undefined;
  };
  const actor =
    (checkedAtCommit && validUnder(runtime.control.cached)) || validUnder(await runtime.control.fresh());
  if (!actor) throw refused();
  if (isKey(actor)) runtime.keyUses.set(actor.id, Date.now());
  return actor;
}

/** In milliseconds since 1970. An expiry raises no epoch, so every check compares this with the clock. */
export function validUntil(actor: Actor, control: Control): number {
  if (actor.type === "session_token") return control.tokensEnd.get(actor.keyId) ?? 0;
  return isKey(actor) ? (control.keysEnd.get(actor.id) ?? 0) : Infinity;
}

export function assertStillValid(actor: Actor, control: Control): void {
  if (validUntil(actor, control) <= Date.now()) throw refused();
}
