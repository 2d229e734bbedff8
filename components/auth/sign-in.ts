import { signIn } from "next-auth/react";
import { formatDuration } from "@/components/ui/format-duration";

export interface Credentials {
  email: string;
  password: string;
}

function explain(error: string | null | undefined): string {
  if (error === "CredentialsSignin") return "That email and password do not match.";
  const wait = error?.match(/^Slowed:(\d+)$/);
  if (wait) return `Too many failed attempts. Try again in ${formatDuration(Number(wait[1]) * 1000)}.`;
  return "The server could not sign you in. Try again.";
}

export async function signInWithPassword({ email, password }: Credentials): Promise<void> {
  // Its own callback address would be this page's, which can hold a one-time token.
  const result = await signIn("credentials", { email, password, redirect: false, callbackUrl: "/" });
  if (!result?.ok || result.error) throw new Error(explain(result?.error));
}
