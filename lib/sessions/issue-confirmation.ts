import type { Call as CallRow } from "@/lib/db/generated/client";
import type { Runtime } from "@/lib/runtime";
import { signClaims } from "./signer";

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
    iat: Math.floor(call.decidedAt.getTime() / 1000),
    exp: Math.ceil(call.expiresAt.getTime() / 1000),
  });
}
