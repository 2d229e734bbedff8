import { createPrivateKey, createPublicKey, type KeyObject, sign } from "node:crypto";
import { compactVerify } from "jose";
import { deriveKey } from "@/lib/auth/credentials";

/** What RFC 8410 puts before an Ed25519 seed to make it a PKCS #8 key. */
const PKCS8_PREFIX = Buffer.from("302e020100300506032b657004220420", "hex");

export interface Claims {
  iss: string;
  call_id: string;
  session_id: string;
  tool: string;
  args_digest: string;
  iat: number;
  exp: number;
}

interface KeyPair {
  privateKey: KeyObject;
  publicKey: KeyObject;
  header: string;
}

const pairs = new Map<string, KeyPair>();

export function encode(value: object): string {
  return Buffer.from(JSON.stringify(value)).toString("base64url");
}

/** Derived from the secret, so that the database and its backups hold no signing key. */
export function derivePrivateKey(secret: string, purpose: string): KeyObject {
  const key = Buffer.concat([PKCS8_PREFIX, deriveKey(secret, purpose)]);
  return createPrivateKey({ key, format: "der", type: "pkcs8" });
}

function keyPair(secret: string, kid: string): KeyPair {
  let pair = pairs.get(kid + secret);
  if (!pair) {
    const privateKey = derivePrivateKey(secret, `signing key ${kid}`);
    pair = {
      privateKey,
      publicKey: createPublicKey(privateKey),
      header: encode({ alg: "EdDSA", typ: "JWT", kid }),
    };
    pairs.set(kid + secret, pair);
  }
  return pair;
}

/** The `x` of the key's JWK. */
export function publicKeyOf(secret: string, kid: string): string {
  return keyPair(secret, kid).publicKey.export({ format: "jwk" }).x ?? "";
}

/**
 * Ed25519 is deterministic, so a confirmation is signed again whenever it is asked for and never stored.
 * `node:crypto` takes a third of the time that `jose` does, and with a callback it takes it on another thread.
 */
export function signClaims(secret: string, kid: string, claims: Claims): Promise<string> {
  const { header, privateKey } = keyPair(secret, kid);
  const signed = `${header}.${encode(claims)}`;
  return new Promise((resolve, reject) => {
    sign(null, Buffer.from(signed), privateKey, (error, signature) =>
      error ? reject(error) : resolve(`${signed}.${signature.toString("base64url")}`),
    );
  });
}

export async function verifyClaims(
  secret: string,
  kids: string[],
  token: string,
): Promise<(Claims & { kid: string }) | null> {
  const findKey = ({ kid }: { kid?: string }): KeyObject => {
    if (!kid || !kids.includes(kid)) throw new Error("Unknown key");
    return keyPair(secret, kid).publicKey;
  };
  const verified = await compactVerify(token, findKey, { algorithms: ["EdDSA"] }).catch(() => null);
  return (
    verified && { ...JSON.parse(Buffer.from(verified.payload).toString()), kid: verified.protectedHeader.kid }
  );
}
