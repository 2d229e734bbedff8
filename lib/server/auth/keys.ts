import { v7 as uuid } from "uuid";
import { AppError, fieldError, notFound } from "@/lib/core/errors";
import type { CreatedKey, CreateKey, Key, RotateKey } from "@/lib/core/schema/key";
import { type AdminActor, lineOf } from "@/lib/server/actors/actor";
import { newCredential, sha256 } from "@/lib/server/actors/credentials";
import { validUntil } from "@/lib/server/actors/key-index";
import { endSessions, liveSessions } from "@/lib/server/calls/end-session";
import type { Tx } from "@/lib/server/db/database";
import type { ApiKey } from "@/lib/server/db/generated/client";
import { commit, type Step } from "@/lib/server/store/commit";
import type { Runtime } from "@/lib/server/store/runtime";
import { keyUses } from "./key-uses";

type NewKey = Pick<ApiKey, "kind" | "name" | "expiresAt"> &
  Partial<Pick<ApiKey, "agent" | "tools" | "principal" | "firstId">>;

function presentKey(runtime: Runtime, row: ApiKey): Key {
  const lastUsed = Math.max(row.lastUsedAt?.getTime() ?? 0, keyUses(runtime).get(row.id) ?? 0);
  return {
    id: row.id,
    kind: row.kind as Key["kind"],
    name: row.name,
    hint: row.hint,
    agent: row.agent,
    tools: row.tools,
    principal: row.principal,
    created_at: row.createdAt.toISOString(),
    expires_at: row.expiresAt?.toISOString() ?? null,
    last_used_at: lastUsed ? new Date(lastUsed).toISOString() : null,
    rotated_at: row.rotatedAt?.toISOString() ?? null,
    revoked_at: row.revokedAt?.toISOString() ?? null,
  };
}

export async function listKeys(runtime: Runtime): Promise<Key[]> {
  const rows = await runtime.db.prisma.apiKey.findMany({ orderBy: { id: "desc" } });
  return rows.map((row) => presentKey(runtime, row));
}

function checkExpiry(step: Step, expiresAt: Date | null): void {
  if (expiresAt && expiresAt <= step.now) throw fieldError("/expires_at", "Must be in the future");
  const latest = validUntil(step.actor, step.control);
  if ((expiresAt?.getTime() ?? Infinity) > latest) {
    const message = `Must be ${new Date(latest).toISOString()} or earlier: a key cannot outlive the admin key that makes it`;
    throw fieldError("/expires_at", message, "forbidden");
  }
}

async function mintKey(runtime: Runtime, step: Step, fields: NewKey): Promise<CreatedKey> {
  checkExpiry(step, fields.expiresAt);
  const prefix = `cs_${fields.kind}_`;
  const key = newCredential(prefix);
  const hint = key.slice(0, prefix.length + 4);
  const row = await step.tx.apiKey.create({
    data: { tools: [], ...fields, id: uuid(), hash: sha256(key), hint, createdAt: step.now },
  });
  const shown = presentKey(runtime, row);
  const { id, kind, agent, tools, principal, expires_at } = shown;
  step.audit({
    action: "key.created",
    resource: { type: "key", id },
    details: { kind, agent, tools, principal, expires_at },
  });
  return { ...shown, key };
}

export function createKey(runtime: Runtime, actor: AdminActor, input: CreateKey): Promise<CreatedKey> {
  const { expires_at, ...fields } = input;
  return commit(runtime, { actor, changesControl: true }, (step) =>
    mintKey(runtime, step, { ...fields, expiresAt: expires_at ? new Date(expires_at) : null }),
  );
}

async function findKey(tx: Tx, id: string): Promise<ApiKey> {
  const key = await tx.apiKey.findUnique({ where: { id } });
  if (!key) throw notFound("key");
  return key;
}

function successorExpiry(old: ApiKey, asked: RotateKey["expires_at"], now: Date): Date | null {
  if (asked !== undefined) return asked === null ? null : new Date(asked);
  return old.expiresAt && new Date(now.getTime() + old.expiresAt.getTime() - old.createdAt.getTime());
}

export function rotateKey(
  runtime: Runtime,
  actor: AdminActor,
  input: RotateKey & { id: string },
): Promise<CreatedKey> {
  const { id } = input;
  return commit(runtime, { actor, changesControl: true }, async (step) => {
    const old = await findKey(step.tx, id);
    if (old.rotatedAt) throw new AppError("conflict", "This key has been rotated. Rotate its successor.");
    const oldEnd = step.control.keysEnd.get(id) ?? 0;
    // A successor would bring its tokens back to life.
    if (oldEnd <= step.now.getTime()) {
      throw new AppError("conflict", "This key has expired or been revoked. Create a new one.");
    }
    const { kind, name, agent, tools, principal } = old;
    const successor = await mintKey(runtime, step, {
      kind,
      name,
      agent,
      tools,
      principal,
      firstId: lineOf(old),
      expiresAt: successorExpiry(old, input.expires_at, step.now),
    });
    const expiresAt = new Date(Math.min(oldEnd, step.now.getTime() + input.overlap_seconds * 1000));
    await step.tx.apiKey.update({ where: { id }, data: { rotatedAt: step.now, expiresAt } });
    step.audit({
      action: "key.rotated",
      resource: { type: "key", id },
      details: { successor_id: successor.id, expires_at: expiresAt.toISOString() },
    });
    return successor;
  });
}

async function withPredecessors(tx: Tx, key: ApiKey): Promise<{ keyIds: string[] }> {
  const earlier = await tx.apiKey.findMany({
    where: { OR: [{ id: lineOf(key) }, { firstId: lineOf(key) }], rotatedAt: { lte: key.createdAt } },
    select: { id: true },
  });
  return { keyIds: [key.id, ...earlier.map((one) => one.id)] };
}

/**
 * Ends all but one batch of a key's sessions in short steps, since every agent waits while one runs. The key
 * is made to expire first: whoever holds it must not buy time by opening sessions, nor gain from a crash.
 */
async function endCrowd(
  runtime: Runtime,
  actor: AdminActor,
  id: string,
  keys: { keyIds: string[] },
): Promise<void> {
  const surplus = async (): Promise<{ ids: string[] }[]> =>
    (await liveSessions({ tx: runtime.db.prisma, now: new Date() }, keys)).slice(1);
  if ((await surplus()).length === 0) return;
  await commit(runtime, { actor, changesControl: true }, async (step) => {
    if ((step.control.keysEnd.get(id) ?? 0) <= step.now.getTime()) return;
    await step.tx.apiKey.update({ where: { id }, data: { expiresAt: step.now } });
    step.audit({ action: "key.suspended", resource: { type: "key", id } });
  });
  for (const batch of await surplus())
    await commit(runtime, { actor, changesControl: true }, (step) => endSessions(step, batch));
}

/**
 * Also ends the sessions that the key opened, resumed or took over from the keys before it: their tokens and
 * confirmations rest on its word.
 */
export async function revokeKey(runtime: Runtime, actor: AdminActor, id: string): Promise<Key> {
  const { prisma } = runtime.db;
  const found = await findKey(prisma, id);
  if (found.revokedAt) return presentKey(runtime, found);
  const keys = await withPredecessors(prisma, found);
  await endCrowd(runtime, actor, id, keys);
  return commit(runtime, { actor, changesControl: true }, async (step) => {
    const key = await findKey(step.tx, id);
    if (key.revokedAt) return presentKey(runtime, key);
    step.audit({ action: "key.revoked", resource: { type: "key", id } });
    await endSessions(step, keys);
    // With its expiry back, its tokens can read how their calls closed.
    const data = { revokedAt: step.now, expiresAt: found.expiresAt };
    return presentKey(runtime, await step.tx.apiKey.update({ where: { id }, data }));
  });
}
