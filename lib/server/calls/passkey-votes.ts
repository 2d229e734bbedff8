import type { PublicKeyCredentialRequestOptionsJSON } from "@simplewebauthn/server";
import { AppError } from "@/lib/core/errors";
import { needsPasskey } from "@/lib/core/gate/requirements";
import type { Requirement } from "@/lib/core/schema/call";
import type { PersonActor } from "@/lib/server/actors/actor";
import type { Call as CallRow } from "@/lib/server/db/generated/client";
import { askForAssertion } from "@/lib/server/passkeys/assertions";
import { relyingParty, type Statement } from "@/lib/server/passkeys/challenges";
import { findPasskeys, NOT_REMOVED } from "@/lib/server/passkeys/standing";
import type { Runtime } from "@/lib/server/store/runtime";
import type { SealedArgs } from "./args";

/** Binds an assertion to the person, the call, the arguments that they read and those that they put in. */
export function approvalOf(person: PersonActor, call: CallRow, edited: SealedArgs | undefined): Statement {
  return {
    purpose: "approve",
    sub: person.id,
    call_id: call.id,
    args_digest: call.argsDigest,
    edited_digest: edited?.argsDigest ?? null,
  };
}

export function assertNeedsNoPasskey(requirements: Requirement[]): void {
  if (needsPasskey(requirements))
    throw new AppError("passkey_required", "Approving this call needs your passkey.");
}

export async function askToApprove(
  runtime: Runtime,
  person: PersonActor,
  statement: Statement,
): Promise<PublicKeyCredentialRequestOptionsJSON> {
  // An address without passkeys is the first thing to mend, so it is the first thing said.
  relyingParty(runtime);
  const own = await findPasskeys(runtime.db.prisma, { userId: person.id, ...NOT_REMOVED });
  const confirmed = own.filter(({ status }) => status === "confirmed");
  if (confirmed.length > 0) return askForAssertion(runtime, statement, confirmed);
  const step = own.length > 0 ? "An admin has yet to confirm yours." : "Add one on your account page.";
  throw new AppError("passkey_required", `Approving this call needs a passkey. ${step}`);
}
