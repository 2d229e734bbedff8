import { generateKeyPairSync, hash, randomBytes, sign } from "node:crypto";
import { isoCBOR } from "@simplewebauthn/server/helpers";

const [PRESENT, VERIFIED, HAS_KEY] = [0x01, 0x04, 0x40];

/** One passkey in software, with no counter, as synced passkeys have none. An agent could make the same. */
export function softPasskey(site: string) {
  const { publicKey, privateKey } = generateKeyPairSync("ed25519");
  const rawId = randomBytes(16);
  const id = rawId.toString("base64url");
  const credential = { id, rawId: id, type: "public-key" };
  const text = (bytes) => Buffer.from(bytes).toString("base64url");
  const head = (flags: number) =>
    Buffer.concat([hash("sha256", new URL(site).hostname, "buffer"), Buffer.from([flags, 0, 0, 0, 0])]);
  return {
    create({ challenge }, fmt = "none") {
      const x = Buffer.from(publicKey.export({ format: "jwk" }).x, "base64url");
      const key = isoCBOR.encode(
        new Map(Object.entries({ 1: 1, 3: -8, "-1": 6, "-2": x }).map(([at, value]) => [Number(at), value])),
      );
      const authData = Buffer.concat([
        head(PRESENT | VERIFIED | HAS_KEY),
        Buffer.alloc(16),
        Buffer.from([0, 16]),
        rawId,
        key,
      ]);
      const response = {
        clientDataJSON: text(JSON.stringify({ type: "webauthn.create", challenge, origin: site })),
        attestationObject: text(
          isoCBOR.encode(new Map(Object.entries({ fmt, attStmt: new Map(), authData }))),
        ),
      };
      return { ...credential, response };
    },
    get({ challenge }, { origin = site, verified = true } = {}) {
      const clientData = JSON.stringify({ type: "webauthn.get", challenge, origin });
      const data = head(PRESENT | (verified ? VERIFIED : 0));
      const signature = sign(null, Buffer.concat([data, hash("sha256", clientData, "buffer")]), privateKey);
      const response = {
        clientDataJSON: text(clientData),
        authenticatorData: text(data),
        signature: text(signature),
      };
      return { ...credential, response };
    },
  };
}
