import { randomBytes } from "node:crypto";
import type pg from "pg";
import { AppError } from "@/lib/core/errors";
import type { Jwks } from "@/lib/core/schema/confirmation";
import type { RotateSigningKey, SigningKey } from "@/lib/core/schema/key";
import { type AdminActor, SYSTEM } from "@/lib/server/actors/actor";
import { HOW_TO_GIVE_SECRET } from "@/lib/server/config/secret";
import type { Database } from "@/lib/server/db/database";
import type { SigningKey as SigningKeyRow } from "@/lib/server/db/generated/client";
import { commit, type Step } from "@/lib/server/store/commit";
import { type Control, ControlCache } from "@/lib/server/store/control";
import type { Runtime } from "@/lib/server/store/runtime";
import { StartupError } from "@/lib/shared/startup-error";
import { publicKeyOf } from "./signer";

async function addSigningKey(secret: string, step: Step): Promise<SigningKeyRow> {
  const id = randomBytes(12).toString("base64url");
  step.audit({ action: "signing_key.created", resource: { type: "signing_key", id } });
  return step.tx.signingKey.create({
    data: { id, publicKey: publicKeyOf(secret, id), createdAt: step.now },
  });
}

/** The key that signs, then the earlier ones whose confirmations still count. */
export function keysInUse(control: Control, now: Date): SigningKeyRow[] {
  return control.signingKeys.filter((key) => !key.retiresAt || key.retiresAt > now);
}

export function derivesFrom(secret: string, key: Pick<SigningKeyRow, "id" | "publicKey">): boolean {
  return key.publicKey === publicKeyOf(secret, key.id);
}

export async function isSecretOf(db: pg.Pool | pg.ClientBase, secret: string): Promise<boolean> {
  const { rows } = await db.query('SELECT id, public_key AS "publicKey" FROM signing_keys LIMIT 1');
  return rows.some((key) => derivesFrom(secret, key));
}

/**
 * A cache that takes in no signing key of another secret. Every commit and every key's check loads control first,
 * so a replica whose secret was replaced refuses them all from that moment.
 */
export function controlUnder(secret: string, db: Database): ControlCache {
  let held = new ControlCache(db).cached;
  return new ControlCache(db, {
    get control(): Control {
      return held;
    },
    set control(loaded: Control) {
      if (!loaded.signingKeys.every((key) => derivesFrom(secret, key))) {
        throw held.signingKeys.length === 0
          ? new StartupError(
              `This database was set up with another secret, which every replica needs. ${HOW_TO_GIVE_SECRET}`,
            )
          : new AppError("unavailable", "The secret was replaced. Restart this replica with the new one.");
      }
      held = loaded;
    },
  });
}

export async function ensureSigningKey(runtime: Runtime): Promise<void> {
  if ((await runtime.control.fresh()).signingKeys.length > 0) return;
  await commit(runtime, { actor: SYSTEM, changesControl: true }, async (step) => {
    if (step.control.signingKeys.length === 0) await addSigningKey(runtime.secret, step);
  });
  await runtime.control.fresh();
}

export async function publicKeys(runtime: Runtime): Promise<Jwks> {
  return {
    keys: keysInUse(await runtime.control.fresh(), new Date()).map((key) => ({
      kty: "OKP",
      crv: "Ed25519",
      alg: "EdDSA",
      use: "sig",
      kid: key.id,
      x: key.publicKey,
    })),
  };
}

function present(key: SigningKeyRow): SigningKey {
  return {
    id: key.id,
    created_at: key.createdAt.toISOString(),
    retires_at: key.retiresAt?.toISOString() ?? null,
  };
}

export async function listSigningKeys(runtime: Runtime): Promise<SigningKey[]> {
  return keysInUse(await runtime.control.fresh(), new Date()).map(present);
}

/** A redeemed call counts too: its executor may retry with the same Idempotency-Key. */
async function lastConfirmationEnds(step: Step): Promise<Date> {
  const { _max } = await step.tx.call.aggregate({
    where: { status: { in: ["approved", "redeemed"] }, expiresAt: { gt: step.now } },
    _max: { expiresAt: true },
  });
  return _max.expiresAt ?? step.now;
}

/** Returns the new key. With `retire_now`, every earlier key goes, also one that an earlier rotation left. */
export async function replaceSigningKey(
  secret: string,
  step: Step,
  input: RotateSigningKey,
): Promise<SigningKey> {
  const retiresAt = input.retire_now ? step.now : await lastConfirmationEnds(step);
  const ids = keysInUse(step.control, step.now).flatMap((key) =>
    input.retire_now || !key.retiresAt ? [key.id] : [],
  );
  await step.tx.signingKey.updateMany({ where: { id: { in: ids } }, data: { retiresAt } });
  // Deleted, so that a replica whose clock is behind does not go on accepting them.
  await step.tx.signingKey.deleteMany({ where: { retiresAt: { lte: step.now } } });
  for (const id of ids) {
    step.audit({
      action: "signing_key.retired",
      resource: { type: "signing_key", id },
      details: { retires_at: retiresAt.toISOString(), retire_now: input.retire_now },
    });
  }
  return present(await addSigningKey(secret, step));
}

export function rotateSigningKey(
  runtime: Runtime,
  actor: AdminActor,
  input: RotateSigningKey,
): Promise<SigningKey> {
  return commit(runtime, { actor, changesControl: true }, (step) =>
    replaceSigningKey(runtime.secret, step, input),
  );
}
