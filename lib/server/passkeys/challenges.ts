import { randomUUID } from "node:crypto";
import { type JWTPayload, jwtVerify, SignJWT } from "jose";
import { challengeIn } from "@/lib/core/audit/passkey-proof";
import { AppError } from "@/lib/core/errors";
import { whyNoPasskeys } from "@/lib/core/schema/passkey";
import { deriveKey } from "@/lib/server/actors/credentials";
import type { Step } from "@/lib/server/store/commit";
import type { Runtime } from "@/lib/server/store/runtime";

export const CHALLENGE_MS = 300_000;
/** Far longer than a challenge lives, since replicas' clocks differ. */
const KEEP_SPENT_MS = 86_400_000;

/** What a passkey signs for. `sub` is the person. */
export type Statement =
  | { purpose: "sign_in" }
  | { purpose: "approve"; sub: string; call_id: string; args_digest: string; edited_digest: string | null }
  | { purpose: "add" | "remove" | "confirm"; sub: string; passkey_id?: string }
  // `voucher` is the passkey that answered to `add`.
  | { purpose: "create"; sub: string; sid?: string; voucher?: string };

export function refusal(message: string): AppError {
  return new AppError("passkey_refused", message);
}

export function relyingParty({ settings }: Runtime): string {
  const problem = whyNoPasskeys(settings.url);
  if (problem) throw new AppError("conflict", problem);
  return new URL(settings.url).hostname;
}

function keyOf(runtime: Runtime): Buffer {
  return deriveKey(runtime.secret, "passkey challenge");
}

export function issueChallenge(runtime: Runtime, statement: Statement): Promise<string> {
  return new SignJWT(statement)
    .setProtectedHeader({ alg: "HS256" })
    .setJti(randomUUID())
    .setExpirationTime(new Date(Date.now() + CHALLENGE_MS))
    .sign(keyOf(runtime));
}

/** The claims of the challenge that was signed; null unless it is ours, in date, and says what is expected. */
export async function readChallenge(
  runtime: Runtime,
  clientData: string,
  expected: Statement,
): Promise<(JWTPayload & { jti: string }) | null> {
  const opened = await jwtVerify<{ jti: string }>(challengeIn(clientData), keyOf(runtime), {
    algorithms: ["HS256"],
  }).catch(() => null);
  return opened && Object.entries(expected).every(([claim, value]) => opened.payload[claim] === value)
    ? opened.payload
    : null;
}

export async function spendChallenge({ tx, now }: Step, id: string): Promise<void> {
  const { count } = await tx.spentChallenge.createMany({ data: { id, spentAt: now }, skipDuplicates: true });
  if (count === 0) throw refusal("This answer from your passkey has been used. Try again.");
}

export async function forgetSpentChallenges({ db }: Runtime): Promise<void> {
  const before = new Date(Date.now() - KEEP_SPENT_MS);
  await db.prisma.spentChallenge.deleteMany({ where: { spentAt: { lt: before } } });
}
