// What a person shows besides their cookie, which an agent may hold, before a passkey is added, confirmed or removed.
import type { PublicKeyCredentialRequestOptionsJSON } from "@simplewebauthn/server";
import { AppError, fieldError } from "@/lib/core/errors";
import type { Check, PasskeyChange, PasskeyStatus, Shown } from "@/lib/core/schema/passkey";
import type { PersonActor } from "@/lib/server/actors/actor";
import { waysIn } from "@/lib/server/actors/standing";
import type { Tx } from "@/lib/server/db/database";
import {
  askForAssertion,
  spendAssertion,
  type Verified,
  verifyAssertion,
} from "@/lib/server/passkeys/assertions";
import { vouchersOf } from "@/lib/server/passkeys/standing";
import type { Step } from "@/lib/server/store/commit";
import type { Runtime } from "@/lib/server/store/runtime";
import { checkOwnPassword } from "./change-password";
import { SIGN_IN_SECONDS } from "./sign-in";

const FRESH_SECONDS = 300;

export async function checkFor({ db, settings }: Runtime, { id }: PersonActor): Promise<Check> {
  if ((await vouchersOf(db.prisma, id)).length > 0) return "passkey";
  const user = await db.prisma.user.findUniqueOrThrow({ where: { id } });
  return waysIn(user, settings).includes("password") ? "password" : "sign_on";
}

export async function askToChange(
  runtime: Runtime,
  actor: PersonActor,
  change: PasskeyChange,
): Promise<PublicKeyCredentialRequestOptionsJSON> {
  const vouchers = await vouchersOf(runtime.db.prisma, actor.id);
  if (vouchers.length === 0) throw new AppError("conflict", "You have no passkey in use. Reload the page.");
  return askForAssertion(runtime, { ...change, sub: actor.id }, vouchers);
}

async function assertFreshSignOn({ db }: Runtime, actor: PersonActor): Promise<void> {
  const expiresAt = { gt: new Date(Date.now() + (SIGN_IN_SECONDS - FRESH_SECONDS) * 1000) };
  if (await db.prisma.signIn.findFirst({ where: { id: actor.signInId, userId: actor.id, expiresAt } }))
    return;
  throw new AppError("forbidden", "Sign out and sign on again, then do this within five minutes.");
}

/** Returns the assertion, where the check is a passkey. The step of the change goes on with `passCheck`. */
export async function beginCheck(
  runtime: Runtime,
  actor: PersonActor,
  change: PasskeyChange,
  { assertion, password }: Shown,
): Promise<Verified | undefined> {
  const check = await checkFor(runtime, actor);
  if (check === "passkey") {
    if (!assertion) throw new AppError("passkey_required", "This needs a passkey that you already have.");
    return verifyAssertion(runtime, actor, assertion, { ...change, sub: actor.id });
  }
  if (check === "sign_on") await assertFreshSignOn(runtime, actor);
  else if (!password) throw fieldError("/password", "Enter your password.", "forbidden");
  else await checkOwnPassword(runtime, actor, password, { field: "/password", action: "passkey.refused" });
  return undefined;
}

/** The status of the passkey that answered, or undefined if the person rightly showed none. */
export async function voucherStatus(
  tx: Tx,
  actor: PersonActor,
  passkeyId: unknown,
): Promise<PasskeyStatus | undefined> {
  const vouchers = await vouchersOf(tx, actor.id);
  if (passkeyId === undefined && vouchers.length === 0) return undefined;
  const voucher = vouchers.find(({ id }) => id === passkeyId);
  if (voucher) return voucher.status as PasskeyStatus;
  throw new AppError(
    "passkey_refused",
    "This needs another of your passkeys, or they have just changed. Try again.",
  );
}

/** Returns the status of the passkey that answered, if one did. */
export async function passCheck(
  step: Step,
  actor: PersonActor,
  verified: Verified | undefined,
): Promise<PasskeyStatus | undefined> {
  const status = await voucherStatus(step.tx, actor, verified?.passkey.id);
  if (verified && status) await spendAssertion(step, verified, [status]);
  return status;
}
