import { jwtVerify, SignJWT } from "jose";
import { AUDIT_KEY_PREFIX, digest, NAMES_TYPE, namesClaims, SEAL_TYPE } from "@/lib/core/audit/seal-format";
import type { AuditName, RetiredKey, SealClaims } from "@/lib/core/schema/audit";
import { Jwks } from "@/lib/core/schema/confirmation";
import { deriveKey } from "@/lib/server/actors/credentials";
import type { Tx } from "@/lib/server/db/database";
import type { Step } from "@/lib/server/store/commit";
import type { Runtime } from "@/lib/server/store/runtime";
import { deriveKeyPair, encode } from "./signer";

interface AuditKey {
  jwk: Jwks["keys"][number];
  sign(typ: string, claims: object): string;
}

const keys = new Map<string, AuditKey>();

/** Derived for a purpose that no signing key's id can spell, so a seal is never a confirmation. */
function auditKey(secret: string): AuditKey {
  let key = keys.get(secret);
  if (!key) {
    const { publicKey: x, sign } = deriveKeyPair(secret, "audit key");
    const kid = AUDIT_KEY_PREFIX + digest(x).slice(0, 12);
    key = {
      jwk: { kty: "OKP", crv: "Ed25519", alg: "EdDSA", use: "sig", kid, x },
      sign: (typ, claims) => sign(encode({ alg: "EdDSA", typ, kid }), encode(claims)),
    };
    keys.set(secret, key);
  }
  return key;
}

export function signSeal(secret: string, claims: SealClaims): string {
  return auditKey(secret).sign(SEAL_TYPE, claims);
}

export function signNames(secret: string, names: AuditName[]): string {
  return auditKey(secret).sign(NAMES_TYPE, namesClaims(names));
}

export function publicAuditKey(secret: string): AuditKey["jwk"] {
  return auditKey(secret).jwk;
}

function listKey(secret: string): Uint8Array {
  return deriveKey(secret, "retired audit keys");
}

/** Newest first. */
export async function retiredAuditKeys(tx: Tx, secret: string): Promise<Jwks["keys"]> {
  const { retiredAuditKeys: list } = await tx.control.findFirstOrThrow();
  return list ? Jwks.parse((await jwtVerify(list, listKey(secret))).payload).keys : [];
}

/** Kept out of the confirmations' key set, so that no executor trusts them. */
export async function auditKeys({ control, db, secret }: Runtime): Promise<Jwks> {
  // Throws on a replica whose secret was replaced, which would hand out the old key without its bounds.
  await control.fresh();
  return { keys: [publicAuditKey(secret), ...(await retiredAuditKeys(db.prisma, secret))] };
}

/** Ends the old key's part of the chain at today's last seal. The new key seals whatever follows. */
export async function retireAuditKey({ tx }: Step, secrets: { old: string; next: string }): Promise<void> {
  // Sealing is not a step, so this alone holds back a replica that is about to add one.
  await tx.$executeRaw`LOCK audit_seals IN EXCLUSIVE MODE`;
  const head = await tx.auditSeal.findFirst({ orderBy: { number: "desc" } });
  const bounds: Omit<RetiredKey, "kid"> = {
    last_seal: String(head?.number ?? 0),
    last_seal_digest: digest(head?.token ?? ""),
    last_event_at: (head?.reachedAt ?? new Date(0)).toISOString(),
  };
  const keys = [{ ...publicAuditKey(secrets.old), ...bounds }, ...(await retiredAuditKeys(tx, secrets.old))];
  const list = await new SignJWT({ keys }).setProtectedHeader({ alg: "HS256" }).sign(listKey(secrets.next));
  await tx.control.updateMany({ data: { retiredAuditKeys: list } });
}
