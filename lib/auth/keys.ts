import { v7 as uuid } from "uuid";
import type { ApiKey } from "@/lib/db/generated/client";
import { notFound } from "@/lib/errors";
import type { Runtime } from "@/lib/runtime";
import type { CreatedKey, CreateKey, Key } from "@/lib/schema/key";
import { endSessions } from "@/lib/sessions/end-session";
import { commit } from "@/lib/store/commit";
import type { AdminActor } from "./actor";
import { newCredential, sha256 } from "./credentials";

function presentKey(row: ApiKey): Key {
  return {
    id: row.id,
    kind: row.kind as Key["kind"],
    name: row.name,
    hint: row.hint,
    agent: row.agent,
    tools: row.tools,
    created_at: row.createdAt.toISOString(),
    revoked_at: row.revokedAt?.toISOString() ?? null,
  };
}

export async function listKeys(runtime: Runtime): Promise<Key[]> {
  return (await runtime.db.prisma.apiKey.findMany({ orderBy: { id: "desc" } })).map(presentKey);
}

export function createKey(runtime: Runtime, actor: AdminActor, input: CreateKey): Promise<CreatedKey> {
  const prefix = `cs_${input.kind}_`;
  const key = newCredential(prefix);
  return commit(runtime, { actor, changesControl: true }, async (step) => {
    const row = await step.tx.apiKey.create({
      data: {
        tools: [],
        ...input,
        id: uuid(),
        hash: sha256(key),
        hint: key.slice(0, prefix.length + 4),
        createdAt: step.now,
      },
    });
    step.audit({
      action: "key.created",
      resource: { type: "key", id: row.id },
      details: { kind: row.kind, agent: row.agent, tools: row.tools },
    });
    return { ...presentKey(row), key };
  });
}

/** Also ends the sessions that the key opened or resumed: their tokens and confirmations rest on its word. */
export function revokeKey(runtime: Runtime, actor: AdminActor, id: string): Promise<Key> {
  return commit(runtime, { actor, changesControl: true }, async (step) => {
    const key = await step.tx.apiKey.findUnique({ where: { id } });
    if (!key) throw notFound("key");
    if (key.revokedAt) return presentKey(key);
    step.audit({ action: "key.revoked", resource: { type: "key", id } });
    await endSessions(step, { tokens: { some: { keyId: id } } });
    return presentKey(await step.tx.apiKey.update({ where: { id }, data: { revokedAt: step.now } }));
  });
}
