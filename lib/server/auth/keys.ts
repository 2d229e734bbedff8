import { v7 as uuid } from "uuid";
import { AppError, fieldError, notFound } from "@/lib/core/errors";
import { unknownNames } from "@/lib/core/policy/spelling";
import type { CreatedKey, CreateKey, Key, RotateKey } from "@/lib/core/schema/key";
import type { Policy } from "@/lib/core/schema/policy";
import { type AdminActor, lineOf, type PersonActor } from "@/lib/server/actors/actor";
import { newCredential, sha256 } from "@/lib/server/actors/credentials";
import { validUntil } from "@/lib/server/actors/key-index";
import { endRevokedSessions } from "@/lib/server/calls/end-session";
import type { Tx } from "@/lib/server/db/database";
import type { ApiKey, User } from "@/lib/server/db/generated/client";
import { commit, type Step } from "@/lib/server/store/commit";
import type { Runtime } from "@/lib/server/store/runtime";
import { isAdmin, keepKeys, originOfNewKey } from "./key-owners";
import { keyUses } from "./key-uses";
import { revokeKeys } from "./revoke-keys";

type NewKey = Pick<ApiKey, "kind" | "name" | "expiresAt"> &
  Partial<Pick<ApiKey, "agent" | "tools" | "principal" | "firstId" | "rotations">>;

/** The people and keys that keys refer to, by id. */
interface Makers {
  people: Map<string | null, User>;
  keys: Map<string | null, ApiKey>;
}

async function makersOf(tx: Tx, rows: ApiKey[]): Promise<Makers> {
  const among = (ids: (string | null)[]): { where: { id: { in: string[] } } } => ({
    where: { id: { in: [...new Set(ids)].filter((id) => id !== null) } },
  });
  const people = await tx.user.findMany(among(rows.flatMap((row) => [row.madeByUserId, row.ownerId])));
  const keys = await tx.apiKey.findMany(among(rows.map((row) => row.madeByKeyId)));
  return {
    people: new Map(people.map((person) => [person.id, person])),
    keys: new Map(keys.map((key) => [key.id, key])),
  };
}

function createdBy(row: ApiKey, { people, keys }: Makers): Key["created_by"] {
  const [person, key] = [people.get(row.madeByUserId), keys.get(row.madeByKeyId)];
  if (person) return { type: "person", id: person.id, name: person.email };
  return key ? { type: "key", id: key.id, name: key.name } : null;
}

function presentKey(runtime: Runtime, row: ApiKey, makers: Makers): Key {
  const owner = makers.people.get(row.ownerId);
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
    created_by: createdBy(row, makers),
    owner: owner ? { id: owner.id, email: owner.email, is_admin: isAdmin(owner) } : null,
    suspended: row.suspended,
  };
}

/** Not a refusal: a key may be made before the policy that names its agent or tools. */
function withWarnings(key: Key, policy: Policy): Key {
  const warnings = key.revoked_at ? [] : unknownNames(key, policy);
  return warnings.length > 0 ? { ...key, warnings } : key;
}

export async function listKeys(runtime: Runtime): Promise<Key[]> {
  const rows = await runtime.db.prisma.apiKey.findMany({ orderBy: { id: "desc" } });
  const makers = await makersOf(runtime.db.prisma, rows);
  const { document } = (await runtime.control.fresh()).policy;
  return rows.map((row) => withWarnings(presentKey(runtime, row, makers), document));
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
  const origin = await originOfNewKey(step);
  const row = await step.tx.apiKey.create({
    data: { tools: [], ...fields, ...origin, id: uuid(), hash: sha256(key), hint, createdAt: step.now },
  });
  const shown = presentKey(runtime, row, await makersOf(step.tx, [row]));
  const { id, kind, agent, tools, principal, expires_at } = shown;
  step.audit({
    action: "key.created",
    resource: { type: "key", id },
    details: { kind, agent, tools, principal, expires_at },
  });
  return { ...withWarnings(shown, step.control.policy.document), key };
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
    if (old.suspended)
      throw new AppError("conflict", "This key is suspended. Keep it first, or create a new one.");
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
      rotations: old.rotations + 1,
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

export async function revokeKey(runtime: Runtime, actor: AdminActor, id: string): Promise<Key> {
  const key = await commit(runtime, { actor, changesControl: true }, async (step) => {
    await revokeKeys(step, [id]);
    return findKey(step.tx, id);
  });
  await endRevokedSessions(runtime);
  return presentKey(runtime, key, await makersOf(runtime.db.prisma, [key]));
}

export function keepKey(runtime: Runtime, actor: PersonActor, id: string): Promise<Key> {
  return commit(runtime, { actor, changesControl: true }, async (step) => {
    const before = await findKey(step.tx, id);
    if (before.revokedAt) throw new AppError("conflict", "This key has been revoked. Create a new one.");
    await keepKeys(step, [before]);
    const key = await findKey(step.tx, id);
    return presentKey(runtime, key, await makersOf(step.tx, [key]));
  });
}
