import { CompactEncrypt, compactDecrypt } from "jose";
import { deriveKey } from "@/lib/server/actors/credentials";
import type { Runtime } from "@/lib/server/store/runtime";

function keyOf({ secret }: Runtime): Uint8Array {
  return deriveKey(secret, "notification secrets");
}

export function seal(runtime: Runtime, text: string): Promise<string> {
  return new CompactEncrypt(Buffer.from(text))
    .setProtectedHeader({ alg: "dir", enc: "A256GCM" })
    .encrypt(keyOf(runtime));
}

export async function unseal(runtime: Runtime, sealed: string): Promise<string> {
  return Buffer.from((await compactDecrypt(sealed, keyOf(runtime))).plaintext).toString();
}
