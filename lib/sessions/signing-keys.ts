import { randomBytes } from "node:crypto";
import { SYSTEM } from "@/lib/auth/actor";
import { StartupError } from "@/lib/config/startup-error";
import type { Runtime } from "@/lib/runtime";
import type { Jwks } from "@/lib/schema/confirmation";
import { commit } from "@/lib/store/commit";
import { publicKeyOf } from "./signer";

/** Creates the first signing key, and refuses a secret other than the one that the database was made with. */
export async function ensureSigningKey(runtime: Runtime): Promise<void> {
  if ((await runtime.control.fresh()).signingKeys.length === 0) {
    await commit(runtime, { actor: SYSTEM, changesControl: true }, async (step) => {
      if (step.control.signingKeys.length > 0) return;
      const id = randomBytes(12).toString("base64url");
      await step.tx.signingKey.create({
        data: { id, publicKey: publicKeyOf(runtime.secret, id), createdAt: step.now },
      });
      step.audit({ action: "signing_key.created", resource: { type: "signing_key", id } });
    });
  }
  const { signingKeys } = await runtime.control.fresh();
  if (signingKeys.some((key) => key.publicKey !== publicKeyOf(runtime.secret, key.id))) {
    throw new StartupError(
      "This database was set up with another secret. Give every replica the same COUNTERSIGN_SECRET, or restore the data folder's secret file.",
    );
  }
}

export async function publicKeys(runtime: Runtime): Promise<Jwks> {
  const { signingKeys } = await runtime.control.fresh();
  return {
    keys: signingKeys.map((key) => ({
      kty: "OKP",
      crv: "Ed25519",
      alg: "EdDSA",
      use: "sig",
      kid: key.id,
      x: key.publicKey,
    })),
  };
}
