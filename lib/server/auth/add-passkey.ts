import type { PublicKeyCredentialCreationOptionsJSON, WebAuthnCredential } from "@simplewebauthn/server";
import { v7 as uuid } from "uuid";
import { AppError } from "@/lib/core/errors";
import type { AddPasskey, Passkey, Shown } from "@/lib/core/schema/passkey";
import type { PersonActor } from "@/lib/server/actors/actor";
import type { Tx } from "@/lib/server/db/database";
import { descriptorsOf } from "@/lib/server/passkeys/assertions";
import {
  CHALLENGE_MS,
  issueChallenge,
  readChallenge,
  refusal,
  relyingParty,
  spendChallenge,
} from "@/lib/server/passkeys/challenges";
import {
  announceChange,
  findPasskeys,
  isAnchored,
  NOT_REMOVED,
  presentPasskey,
} from "@/lib/server/passkeys/standing";
import { commit } from "@/lib/server/store/commit";
import type { Runtime } from "@/lib/server/store/runtime";
import { beginCheck, passCheck, voucherStatus } from "./passkey-checks";
import { findUser } from "./people";

const MOST_PASSKEYS = 10;
/** EdDSA, ES256 and RS256, which any auditor's tools can check. */
const ALGORITHMS = [-8, -7, -257];

async function assertRoom(tx: Tx, userId: string): Promise<void> {
  if ((await tx.passkey.count({ where: { userId, ...NOT_REMOVED } })) < MOST_PASSKEYS) return;
  throw new AppError("conflict", `A person can have ${MOST_PASSKEYS} passkeys. Remove one first.`);
}

/** The challenge that it returns carries the passed check to `addPasskey`, in this sign-in alone. */
export async function askToCreate(
  runtime: Runtime,
  actor: PersonActor,
  shown: Shown,
): Promise<PublicKeyCredentialCreationOptionsJSON> {
  const rpID = relyingParty(runtime);
  await assertRoom(runtime.db.prisma, actor.id);
  const verified = await beginCheck(runtime, actor, { purpose: "add" }, shown);
  await commit(runtime, { actor }, (step) => passCheck(step, actor, verified));
  const { generateRegistrationOptions } = await import("@simplewebauthn/server");
  return generateRegistrationOptions({
    rpName: "Countersign",
    rpID,
    userID: Buffer.from(actor.id),
    userName: actor.email,
    userDisplayName: actor.name,
    challenge: await issueChallenge(runtime, {
      purpose: "create",
      sub: actor.id,
      sid: actor.signInId,
      voucher: verified?.passkey.id,
    }),
    excludeCredentials: descriptorsOf(
      await findPasskeys(runtime.db.prisma, { userId: actor.id, ...NOT_REMOVED }),
    ),
    authenticatorSelection: { residentKey: "required", userVerification: "required" },
    attestationType: "none",
    supportedAlgorithmIDs: ALGORITHMS,
    timeout: CHALLENGE_MS,
  });
}

async function verifyCreation(
  runtime: Runtime,
  given: AddPasskey["credential"],
): Promise<WebAuthnCredential | undefined> {
  const { verifyRegistrationResponse } = await import("@simplewebauthn/server");
  const { decodeAttestationObject } = await import("@simplewebauthn/server/helpers");
  const attestation = decodeAttestationObject(Buffer.from(given.response.attestationObject, "base64url"));
  // No certificate was asked for, and checking one would fetch revocation lists from addresses that it names.
  if (!["none", "packed"].includes(attestation.get("fmt")) || attestation.get("attStmt").get("x5c"))
    return undefined;
  const { registrationInfo } = await verifyRegistrationResponse({
    response: { ...given, clientExtensionResults: {} },
    expectedChallenge: () => true,
    expectedOrigin: runtime.settings.url,
    expectedRPID: relyingParty(runtime),
    requireUserVerification: true,
    supportedAlgorithmIDs: ALGORITHMS,
  });
  return registrationInfo?.credential.id === given.id ? registrationInfo.credential : undefined;
}

export async function addPasskey(runtime: Runtime, actor: PersonActor, input: AddPasskey): Promise<Passkey> {
  const expected = { purpose: "create", sub: actor.id, sid: actor.signInId } as const;
  const claims = await readChallenge(runtime, input.credential.response.clientDataJSON, expected);
  if (!claims) throw refusal("This passkey was made for another request, or too long ago. Try again.");
  const credential = await verifyCreation(runtime, input.credential).catch(() => undefined);
  if (!credential)
    throw refusal("This passkey could not be verified. It must check your PIN, fingerprint or face.");

  return commit(runtime, { actor, changesControl: true }, async (step) => {
    await spendChallenge(step, claims.jti);
    await assertRoom(step.tx, actor.id);
    const isAdmin = actor.role === "admin";
    const { trustedUntil } = await findUser(step, actor.id);
    const grounds = {
      own_passkey: (await voucherStatus(step.tx, actor, claims.voucher)) === "confirmed",
      recovery: isAdmin && trustedUntil !== null && trustedUntil > step.now,
      first_admin: isAdmin && !(await isAnchored(step.tx)),
    };
    const confirmedBy = Object.entries(grounds).find(([, holds]) => holds)?.[0] ?? null;
    const [row] = await step.tx.passkey.createManyAndReturn({
      data: {
        id: uuid(),
        userId: actor.id,
        name: input.name,
        credentialId: credential.id,
        publicKey: Buffer.from(credential.publicKey).toString("base64url"),
        counter: credential.counter,
        transports: input.credential.response.transports,
        status: confirmedBy ? "confirmed" : "waiting",
        isAnchor: isAdmin && confirmedBy !== null,
        createdAt: step.now,
      },
      skipDuplicates: true,
    });
    if (!row) throw new AppError("conflict", "This passkey has been added before. Make a new one.");
    const user = await step.tx.user.update({ where: { id: actor.id }, data: { trustedUntil: null } });
    await announceChange(
      step,
      "added",
      { ...row, user },
      { public_key: row.publicKey, confirmed_by: confirmedBy },
    );
    return presentPasskey({ ...row, user });
  });
}
