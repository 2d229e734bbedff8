import type { PublicKeyCredentialRequestOptionsJSON } from "@simplewebauthn/server";
import { checkSignature } from "@/lib/core/audit/passkey-proof";
import type { Assertion, PasskeyProof, PasskeyStatus } from "@/lib/core/schema/passkey";
import type { Actor } from "@/lib/server/actors/actor";
import type { Passkey as PasskeyRow } from "@/lib/server/db/generated/client";
import { commit, type Step } from "@/lib/server/store/commit";
import type { Runtime } from "@/lib/server/store/runtime";
import {
  CHALLENGE_MS,
  issueChallenge,
  readChallenge,
  refusal,
  relyingParty,
  type Statement,
  spendChallenge,
} from "./challenges";

/** An assertion whose signature and challenge are good. It counts once a step has spent it. */
export interface Verified {
  passkey: PasskeyRow;
  proof: PasskeyProof;
  challengeId: string;
  counter: number;
}

export function descriptorsOf(passkeys: PasskeyRow[]): { id: string; transports: string[] }[] {
  return passkeys.map(({ credentialId, transports }) => ({ id: credentialId, transports }));
}

/** With no passkeys named, the browser offers any that it has for this site. */
export async function askForAssertion(
  runtime: Runtime,
  statement: Statement,
  passkeys: PasskeyRow[] = [],
): Promise<PublicKeyCredentialRequestOptionsJSON> {
  const { generateAuthenticationOptions } = await import("@simplewebauthn/server");
  return generateAuthenticationOptions({
    rpID: relyingParty(runtime),
    challenge: await issueChallenge(runtime, statement),
    allowCredentials: descriptorsOf(passkeys),
    userVerification: "required",
    timeout: CHALLENGE_MS,
  });
}

const FAULTS = {
  unknown: "That passkey is not one of yours here.",
  challenge: "Your passkey signed for something else, or too long ago. Try again.",
  signature: "Your passkey's signature could not be verified. It must check your PIN, fingerprint or face.",
};

async function examine(
  runtime: Runtime,
  { id, response }: Assertion,
  statement: Statement,
): Promise<Verified | keyof typeof FAULTS> {
  const passkey = await runtime.db.prisma.passkey.findUnique({ where: { credentialId: id } });
  if (!passkey || ("sub" in statement && statement.sub !== passkey.userId)) return "unknown";
  const claims = await readChallenge(runtime, response.clientDataJSON, statement);
  if (!claims) return "challenge";
  const proof = {
    passkey_id: passkey.id,
    origin: runtime.settings.url,
    public_key: passkey.publicKey,
    authenticator_data: response.authenticatorData,
    client_data: response.clientDataJSON,
    signature: response.signature,
  };
  const counter = await checkSignature(proof, Number(passkey.counter));
  return counter === null ? "signature" : { passkey, proof, challengeId: claims.jti, counter };
}

/** Runs outside all locks. A signed-in person's failure is audited. */
export async function verifyAssertion(
  runtime: Runtime,
  actor: Actor,
  assertion: Assertion,
  statement: Statement,
): Promise<Verified> {
  const result = await examine(runtime, assertion, statement);
  if (typeof result === "object") return result;
  if (actor.type === "person") {
    const resource =
      "call_id" in statement ? { type: "call", id: statement.call_id } : { type: "person", id: actor.id };
    await commit(runtime, { actor }, async (step) =>
      step.audit({ action: "passkey.refused", resource, result, details: { purpose: statement.purpose } }),
    );
  }
  throw refusal(FAULTS[result]);
}

/** `statuses` are those in which the passkey may do this. Nothing can change one until the step ends. */
export async function spendAssertion(
  step: Step,
  { passkey, challengeId, counter }: Verified,
  statuses: PasskeyStatus[],
): Promise<void> {
  await spendChallenge(step, challengeId);
  const used = await step.tx.$executeRaw`
    UPDATE passkeys SET counter = greatest(counter, ${counter}::bigint), last_used_at = ${step.now}
    WHERE id = ${passkey.id}::uuid AND status = ANY(${statuses}::text[])`;
  if (used === 0) throw refusal("That passkey has been removed, or waits for an admin to confirm it.");
}
