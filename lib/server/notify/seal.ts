import { CompactEncrypt, compactDecrypt } from "jose";
import { deriveKey } from "@/lib/server/actors/credentials";
import type { Runtime } from "@/lib/server/store/runtime";

type Holder = Pick<Runtime, "secret">;

function keyOf({ secret }: Holder): Uint8Array {
  return deriveKey(secret, "notification secrets");
}

export function seal(holder: Holder, text: string): Promise<string> {
  return new CompactEncrypt(Buffer.from(text))
    .setProtectedHeader({ alg: "dir", enc: "A256GCM" })
    .encrypt(keyOf(holder));
}

export async function unseal(holder: Holder, sealed: string): Promise<string> {
  return Buffer.from((await compactDecrypt(sealed, keyOf(holder))).plaintext).toString();
}
