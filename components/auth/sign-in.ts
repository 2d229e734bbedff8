import { signIn } from "next-auth/react";
import { getAssertion } from "@/components/passkeys/ceremonies";
import { formatDuration } from "@/components/ui/format-time";
import type { SsoRefusal } from "@/lib/core/schema/person";

export interface Credentials {
  email: string;
  password: string;
}

const SSO_REFUSALS: Record<SsoRefusal, string> = {
  Unverified:
    "Your provider did not give a verified mail address. Verify it there. With Microsoft Entra, an admin must add the optional claims email and xms_edov.",
  PersonalAccount:
    "That is a personal Google account, which cannot prove a work address. Use the account that your organisation manages.",
  NotInvited: "That address has no account here. Ask an admin to invite you.",
  InvitationExpired: "Your invitation has expired. Ask an admin for a new one.",
  Disabled: "Your account is disabled. Ask an admin to enable it.",
  OtherAccount:
    "That address is tied to another account at the provider. Ask an admin to reset your sign-in.",
};
const UNFINISHED =
  "Single sign-on was cancelled or did not finish. Try again; the server's log has the cause.";

const EXPLANATIONS = new Map([
  ...Object.entries(SSO_REFUSALS),
  ["PasskeyRefused", "That passkey was not accepted. It may have been removed, or be off since a restore."],
  ["PasskeyNeedsSignOn", "Your account uses single sign-on, so your passkey is only for approving."],
  ["CredentialsSignin", "That email and password do not match."],
  ["LinkSpent", "This link is used or expired. Run the recovery command again."],
  ["OAuthSignin", "The sign-in provider could not be reached. Try again; the server's log has the cause."],
  ["OAuthCallback", UNFINISHED],
  ["Callback", UNFINISHED],
]);

/** The code may come from the address bar, so it only ever chooses among our own sentences. */
export function explainRefusal(code: string): string {
  const wait = code.match(/^Slowed:(\d+)$/);
  if (wait) return `Too many failed attempts. Try again in ${formatDuration(Number(wait[1]) * 1000)}.`;
  return EXPLANATIONS.get(code) ?? "The server could not sign you in. Try again.";
}

async function signInHere(provider: string, fields: Record<string, string>): Promise<void> {
  // Its own callback address would be this page's, which can hold a one-time token.
  const result = await signIn(provider, { ...fields, redirect: false, callbackUrl: "/" });
  if (!result?.ok || result.error) throw new Error(explainRefusal(result?.error ?? ""));
}

export function signInWithPassword({ email, password }: Credentials): Promise<void> {
  return signInHere("credentials", { email, password });
}

export async function signInWithPasskey(): Promise<void> {
  await signInHere("passkey", { assertion: JSON.stringify(await getAssertion("/passkeys/sign-in")) });
}

export function signInWithRecoveryLink(token: string): Promise<void> {
  return signInHere("recovery", { token });
}

/** Leaves for the provider. */
export async function signInWithProvider(returnTo: string): Promise<void> {
  await signIn("oidc", { callbackUrl: returnTo });
}
