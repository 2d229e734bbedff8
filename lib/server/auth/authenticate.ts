import { LRUCache } from "lru-cache";
import { isKey, type KeyActor, type TokenActor } from "@/lib/server/actors/actor";
import { SESSION_TOKEN_PREFIX, sha256 } from "@/lib/server/actors/credentials";
import { unknownCredential, validUntil } from "@/lib/server/actors/key-index";
import type { Control } from "@/lib/server/store/control";
import type { Runtime } from "@/lib/server/store/runtime";
import { perReplica } from "@/lib/server/store/runtime";
import { keyUses } from "./key-uses";

/** A token outlives its session by this much, only so that a waiting agent can read how its calls ended. */
const TOKEN_GRACE_MS = 3_600_000;

const knownTokens = perReplica(
  "tokens",
  () => new LRUCache<string, TokenActor>({ max: 50_000, ttl: 60_000 }),
);

async function findToken(runtime: Runtime, hash: string): Promise<TokenActor | undefined> {
  const row = await runtime.db.prisma.sessionToken.findFirst({
    where: { hash, session: { expiresAt: { gt: new Date(Date.now() - TOKEN_GRACE_MS) } } },
  });
  if (!row) return undefined;
  const actor: TokenActor = { type: "session_token", id: row.sessionId, keyId: row.keyId };
  knownTokens(runtime).set(hash, actor);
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
  const token = isToken ? (knownTokens(runtime).get(hash) ?? (await findToken(runtime, hash))) : undefined;
  if (isToken && !token) throw unknownCredential();
  const validUnder = (control: Control): KeyActor | TokenActor | undefined => {
    const holder = token ?? control.keysByHash.get(hash);
    return holder && validUntil(holder, control) > Date.now() ? holder : undefined;
  };
  const actor =
    (checkedAtCommit && validUnder(runtime.control.cached)) || validUnder(await runtime.control.fresh());
  if (!actor) throw unknownCredential();
  if (isKey(actor)) keyUses(runtime).set(actor.id, Date.now());
  return actor;
}
