// Each exchange between the server, the browser and the person's authenticator.
import {
  type AuthenticationResponseJSON,
  type PublicKeyCredentialCreationOptionsJSON,
  type PublicKeyCredentialRequestOptionsJSON,
  startAuthentication,
  startRegistration,
} from "@simplewebauthn/browser";
import { ApiError, api } from "@/components/data/api";
import type { Call } from "@/lib/core/schema/call";
import type { Check, Passkey, PasskeyChange } from "@/lib/core/schema/passkey";

/** Browsers give one error for a cancelled prompt, a timeout and a missing passkey, in words meant for developers. */
function explain(cause: Error): never {
  const message =
    cause.name === "InvalidStateError"
      ? "This device already holds a passkey of yours. Use another device or security key."
      : "No passkey answered: the prompt was closed or ran out, or this device has none that fits. Nothing was changed.";
  throw new Error(message, { cause });
}

/** Asks `path` for a challenge, and the person's passkey for the answer. */
export async function getAssertion(path: string, json?: string): Promise<AuthenticationResponseJSON> {
  const optionsJSON = await api<PublicKeyCredentialRequestOptionsJSON>(path, { method: "POST", json });
  return startAuthentication({ optionsJSON }).catch(explain);
}

/** `json` is the decision. Only the server knows whether it needs a passkey, since an edit can set off a rule. */
export async function sendDecision(callId: string, json: string): Promise<Call> {
  const send = (text: string): Promise<Call> =>
    api(`/calls/${callId}/decision`, { method: "POST", json: text });
  return send(json).catch(async (error: unknown) => {
    if (!(error instanceof ApiError) || error.problem.code !== "passkey_required") throw error;
    const assertion = await getAssertion(`/calls/${callId}/challenge`, json);
    return send(`${json.slice(0, -1)},"assertion":${JSON.stringify(assertion)}}`);
  });
}

export interface CheckValues {
  password?: string;
}

async function answer(
  check: Check | null,
  change: PasskeyChange,
  { password }: CheckValues,
): Promise<object> {
  if (check !== "passkey") return { password };
  return { assertion: await getAssertion("/me/passkeys/challenge", JSON.stringify(change)) };
}

export async function addPasskey(check: Check, values: CheckValues & { name: string }): Promise<Passkey> {
  const optionsJSON = await api<PublicKeyCredentialCreationOptionsJSON>("/me/passkeys/options", {
    method: "POST",
    body: await answer(check, { purpose: "add" }, values),
  });
  const credential = await startRegistration({ optionsJSON }).catch(explain);
  return api("/me/passkeys", { method: "POST", body: { name: values.name, credential } });
}

export async function changePasskey(
  purpose: "confirm" | "remove",
  id: string,
  check: Check | null,
  values: CheckValues,
): Promise<void> {
  const body = await answer(check, { purpose, passkey_id: id }, values);
  await api(`/passkeys/${id}/${purpose === "confirm" ? "confirmation" : "removal"}`, {
    method: "POST",
    body,
  });
}
