import { timingSafeEqual } from "node:crypto";
import sodium from "sodium-native";
import { deriveKey } from "@/lib/server/actors/credentials";

export interface Claims {
  iss: string;
  call_id: string;
  session_id: string;
  tool: string;
  args_digest: string;
  /** Left out until an approval of the call is taken back. */
  take_backs?: number;
  iat: number;
  exp: number;
}

export interface KeyPair {
  /** The `x` of the key's JWK. */
  publicKey: string;
  /** Completes a compact JWS from its encoded header and payload. */
  sign(header: string, payload: string): string;
}

export function encode(value: object): string {
  return Buffer.from(JSON.stringify(value)).toString("base64url");
}

/**
 * Derived from the secret, so that the database and its backups hold no signing key. libsodium signs in half
 * the time that `node:crypto` takes, and a seventh of `jose`'s.
 */
export function deriveKeyPair(secret: string, purpose: string): KeyPair {
  const publicKey = Buffer.alloc(sodium.crypto_sign_PUBLICKEYBYTES);
  const secretKey = Buffer.alloc(sodium.crypto_sign_SECRETKEYBYTES);
  sodium.crypto_sign_seed_keypair(publicKey, secretKey, deriveKey(secret, purpose));
  const signature = Buffer.alloc(sodium.crypto_sign_BYTES);
  return {
    publicKey: publicKey.toString("base64url"),
    sign(header, payload) {
      const signed = `${header}.${payload}`;
      sodium.crypto_sign_detached(signature, Buffer.from(signed), secretKey);
      return `${signed}.${signature.toString("base64url")}`;
    },
  };
}

const signingKeys = new Map<string, KeyPair & { header: string }>();

function signingKey(secret: string, kid: string): KeyPair & { header: string } {
  let key = signingKeys.get(kid + secret);
  if (!key) {
    key = {
      ...deriveKeyPair(secret, `signing key ${kid}`),
      header: encode({ alg: "EdDSA", typ: "JWT", kid }),
    };
    signingKeys.set(kid + secret, key);
  }
  return key;
}

export function publicKeyOf(secret: string, kid: string): string {
  return signingKey(secret, kid).publicKey;
}

/** Ed25519 is deterministic, so a confirmation is signed again whenever it is asked for and never stored. */
export function signClaims(secret: string, kid: string, claims: Claims): string {
  const { header, sign } = signingKey(secret, kid);
  return sign(header, encode(claims));
}

/** Accepts only the very text that one of these keys gives for the payload, so nothing forged is ever parsed. */
export function verifyClaims(
  secret: string,
  kids: string[],
  token: string,
): (Claims & { kid: string }) | null {
  const [header, payload = ""] = token.split(".", 2);
  const kid = kids.find((id) => signingKey(secret, id).header === header);
  if (!kid || !header) return null;
  const [given, genuine] = [Buffer.from(token), Buffer.from(signingKey(secret, kid).sign(header, payload))];
  if (given.length !== genuine.length || !timingSafeEqual(given, genuine)) return null;
  return { ...JSON.parse(Buffer.from(payload, "base64url").toString()), kid };
}
