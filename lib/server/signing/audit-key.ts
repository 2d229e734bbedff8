import { AUDIT_KEY_PREFIX, digest, SEAL_TYPE } from "@/lib/core/audit/seal-format";
import type { SealClaims } from "@/lib/core/schema/audit";
import type { Jwks } from "@/lib/core/schema/confirmation";
import { deriveKeyPair, encode } from "./signer";

interface AuditKey {
  jwk: Jwks["keys"][number];
  sign(claims: SealClaims): string;
}

const keys = new Map<string, AuditKey>();

/** Derived for a purpose that no signing key's id can spell, so a seal is never a confirmation. */
function auditKey(secret: string): AuditKey {
  let key = keys.get(secret);
  if (!key) {
    const { publicKey: x, sign } = deriveKeyPair(secret, "audit key");
    const kid = AUDIT_KEY_PREFIX + digest(x).slice(0, 12);
    const header = encode({ alg: "EdDSA", typ: SEAL_TYPE, kid });
    key = {
      jwk: { kty: "OKP", crv: "Ed25519", alg: "EdDSA", use: "sig", kid, x },
      sign: (claims) => sign(header, encode(claims)),
    };
    keys.set(secret, key);
  }
  return key;
}

export function signSeal(secret: string, claims: SealClaims): string {
  return auditKey(secret).sign(claims);
}

/** Kept out of the confirmations' key set, so that no executor trusts it. */
export function auditKeys(secret: string): Jwks {
  return { keys: [auditKey(secret).jwk] };
}
