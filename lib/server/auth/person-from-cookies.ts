import { parse } from "hono/utils/cookie";
import { decode } from "next-auth/jwt";
import type { PersonActor } from "@/lib/server/actors/actor";
import { deriveKey } from "@/lib/server/actors/credentials";
import { presentPerson } from "@/lib/server/actors/standing";
import type { Runtime } from "@/lib/server/store/runtime";

export function cookieSecret(runtime: Runtime): string {
  return deriveKey(runtime.secret, "sign-in cookie").toString("base64url");
}

export function usesSecureCookies(runtime: Runtime): boolean {
  return runtime.settings.url.startsWith("https:");
}

export function cookieName(runtime: Runtime): string {
  return `${usesSecureCookies(runtime) ? "__Secure-" : ""}next-auth.session-token`;
}

/** The cookie only names a sign-in. Role, groups and standing are read from the database on each request. */
export async function personFromCookies(
  runtime: Runtime,
  header: string | undefined,
): Promise<PersonActor | null> {
  const name = cookieName(runtime);
  const cookie = parse(header ?? "", name)[name];
  const token = await decode({ token: cookie, secret: cookieSecret(runtime) }).catch(() => null);
  if (typeof token?.sid !== "string") return null;
  // Throws on a replica whose secret was replaced, where a cookie proves nothing.
  await runtime.control.fresh();
  const signIn = await runtime.db.prisma.signIn.findFirst({
    where: { id: token.sid, expiresAt: { gt: new Date() }, user: { disabledAt: null } },
    include: { user: true },
  });
  const { passwords, oidc } = runtime.settings;
  // Turning a way in off also ends the sign-ins that came by it.
  if (
    !signIn ||
    (["password", "passkey"].includes(signIn.method) && !passwords) ||
    (signIn.method === "sso" && !oidc)
  )
    return null;
  return { type: "person", signInId: signIn.id, ...presentPerson(signIn.user) };
}
