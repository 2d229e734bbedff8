import { decodeJwt } from "jose";
import { z } from "zod";
import { PasskeyProof } from "@/lib/core/schema/passkey";

/** A challenge is the text of a JWT, whose claims say what the passkey signs for. Empty if there is none. */
export function challengeIn(clientData: string): string {
  const decode = (text: string): string => Buffer.from(text, "base64url").toString();
  try {
    return decode(JSON.parse(decode(clientData)).challenge);
  } catch {
    return "";
  }
}

/**
 * The authenticator's new counter; null unless the key signed, at that origin, for a user whom it verified.
 * What it signed for is the caller's to check.
 */
export async function checkSignature(proof: PasskeyProof, counter = 0): Promise<number | null> {
  // It is slow to load, and most processes never need it.
  const { verifyAuthenticationResponse } = await import("@simplewebauthn/server");
  const id = proof.passkey_id;
  const response = {
    clientDataJSON: proof.client_data,
    authenticatorData: proof.authenticator_data,
    signature: proof.signature,
  };
  const result = await verifyAuthenticationResponse({
    response: { id, rawId: id, type: "public-key", response, clientExtensionResults: {} },
    credential: { id, publicKey: Buffer.from(proof.public_key, "base64url"), counter },
    expectedChallenge: () => true,
    expectedOrigin: proof.origin,
    expectedRPID: URL.parse(proof.origin)?.hostname ?? "",
    requireUserVerification: true,
  }).catch(() => null);
  return result?.verified ? result.authenticationInfo.newCounter : null;
}

const ProvenVote = z.object({
  actor: z.object({ id: z.string() }),
  resource: z.object({ id: z.string() }),
  details: z.object({ args_digest: z.string(), passkey: PasskeyProof }),
});

export function claimsPasskeyVote(event: unknown): boolean {
  const { action, details } = event as { action?: unknown; details?: { passkey?: unknown } };
  return (action === "call.approved" || action === "call.voted") && details?.passkey !== undefined;
}

/** Whether the event's proof is a signature for this very person, call and digest. */
export async function provesVote(event: unknown): Promise<boolean> {
  try {
    const { actor, resource, details } = ProvenVote.parse(event);
    const claims = decodeJwt(challengeIn(details.passkey.client_data));
    return (
      claims.purpose === "approve" &&
      claims.sub === actor.id &&
      claims.call_id === resource.id &&
      (claims.edited_digest ?? claims.args_digest) === details.args_digest &&
      (await checkSignature(details.passkey)) !== null
    );
  } catch {
    return false;
  }
}
