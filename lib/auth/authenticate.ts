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
  const actor: TokenActor = { type: "session_token", id: row.sessionId };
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
  const actor = credential.startsWith(SESSION_TOKEN_PREFIX)
    ? (runtime.tokens.get(hash) ?? (await findToken(runtime, hash)))
    : (checkedAtCommit && runtime.control.cached.keysByHash.get(hash)) ||
      (await runtime.control.fresh()).keysByHash.get(hash);
  if (!actor) throw refused();
  return actor;
}

export function assertStillValid(actor: Actor, control: Control): void {
  if (isKey(actor) && !control.keyIds.has(actor.id)) throw refused();
}
