import { parse } from "hono/utils/cookie";
import { decode } from "next-auth/jwt";
import type { Runtime } from "@/lib/runtime";
import type { Person } from "@/lib/schema/person";
import { deriveKey } from "./credentials";
import { presentPerson } from "./people";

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
): Promise<Person | null> {
  const name = cookieName(runtime);
  const cookie = parse(header ?? "", name)[name];
  const token = await decode({ token: cookie, secret: cookieSecret(runtime) }).catch(() => null);
  if (typeof token?.sid !== "string") return null;
  const user = await runtime.db.prisma.user.findFirst({
    where: { disabledAt: null, signIns: { some: { id: token.sid, expiresAt: { gt: new Date() } } } },
  });
  return user && presentPerson(user);
}
