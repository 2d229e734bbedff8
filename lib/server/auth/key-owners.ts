import { fieldError } from "@/lib/core/errors";
import { goesWithOwner } from "@/lib/core/schema/key";
import type { ApiKey, User } from "@/lib/server/db/generated/client";
import type { Step } from "@/lib/server/store/commit";
import { revokeKeys } from "./revoke-keys";

export type Origin = Pick<ApiKey, "madeByUserId" | "madeByKeyId" | "ownerId">;

export function isAdmin(user: Pick<User, "role" | "disabledAt">): boolean {
  return user.role === "admin" && user.disabledAt === null;
}

/** A key takes its maker's owner, so a person owns the whole tree that grew from their keys. */
export async function originOfNewKey({ tx, actor: { type, id } }: Step): Promise<Origin> {
  if (type !== "admin_key") return { madeByUserId: id, madeByKeyId: null, ownerId: id };
  const { ownerId } = await tx.apiKey.findUniqueOrThrow({ where: { id } });
  return { madeByUserId: null, madeByKeyId: id, ownerId };
}

/** Makes the step's actor the owner of these keys, and not of those that were made with them so far. */
export async function keepKeys(step: Step, keys: ApiKey[]): Promise<void> {
  await step.tx.apiKey.updateMany({
    where: { id: { in: keys.map(({ id }) => id) } },
    data: { ownerId: step.actor.id, suspended: false },
  });
  for (const { id, ownerId, suspended } of keys) {
    step.audit({
      action: "key.kept",
      resource: { type: "key", id },
      details: { was: { owner_id: ownerId, suspended } },
    });
  }
}

/**
 * For the step in which a person stops being an admin. Only the keys to keep are named, so one that was made
 * after the admin looked is revoked.
 */
export async function revokeKeysOf(step: Step, ownerId: string, keep: string[]): Promise<void> {
  if (keep.length > 0 && ownerId === step.actor.id) {
    throw fieldError("/keep_keys", "Another admin must keep your keys, and so answer for them");
  }
  const owned = await step.tx.apiKey.findMany({ where: { ownerId } });
  const ownedIds = new Set(owned.map(({ id }) => id));
  const stray = keep.findIndex((id) => !ownedIds.has(id));
  if (stray >= 0) throw fieldError(`/keep_keys/${stray}`, "This person does not own that key");
  const kept = new Set(keep);
  const live = owned.filter((key) => !key.revokedAt && (!key.expiresAt || key.expiresAt > step.now));
  await keepKeys(
    step,
    live.filter(({ id }) => kept.has(id)),
  );
  const going = live.filter((key) => !kept.has(key.id) && goesWithOwner(key.kind, key.madeByKeyId !== null));
  await revokeKeys(
    step,
    going.map(({ id }) => id),
  );
}
