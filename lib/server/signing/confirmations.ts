import type { Call as CallRow } from "@/lib/server/db/generated/client";
import type { Control } from "@/lib/server/store/control";
import type { Runtime } from "@/lib/server/store/runtime";
import { signClaims, verifyClaims } from "./signer";

/** Null unless the stored call is approved, so no caller can obtain a signature for anything else. */
export function confirmationFor(runtime: Runtime, call: CallRow): string | null {
  const key = runtime.control.cached.signingKeys[0];
  if (call.status !== "approved" || !call.decidedAt || !key) return null;
  return signClaims(runtime.secret, key.id, {
    iss: runtime.settings.url,
    call_id: call.id,
    session_id: call.sessionId,
    tool: call.tool,
    args_digest: call.argsDigest,
    take_backs: call.takeBacks ?? undefined,
    iat: Math.floor(call.decidedAt.getTime() / 1000),
    exp: Math.ceil(call.expiresAt.getTime() / 1000),
  });
}

/** Null unless one of the installation's keys signed it. */
export async function readConfirmation(
  runtime: Runtime,
  token: string,
): Promise<ReturnType<typeof verifyClaims>> {
  const verify = ({ signingKeys }: Control): ReturnType<typeof verifyClaims> =>
    verifyClaims(
      runtime.secret,
      signingKeys.map((key) => key.id),
      token,
    );
  // Another replica may have signed with a key that this one has not heard of yet.
  return verify(runtime.control.cached) ?? verify(await runtime.control.fresh());
}
