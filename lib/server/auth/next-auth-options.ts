import type { NextAuthOptions } from "next-auth";
import { log } from "@/lib/server/log";
import type { Runtime } from "@/lib/server/store/runtime";
import { cookieSecret, usesSecureCookies } from "./person-from-cookies";
import { providersOf, type SignInResult } from "./providers";
import { SIGN_IN_SECONDS, signOut } from "./sign-in";

export function authOptions(runtime: Runtime): NextAuthOptions {
  return {
    secret: cookieSecret(runtime),
    useSecureCookies: usesSecureCookies(runtime),
    session: { strategy: "jwt", maxAge: SIGN_IN_SECONDS },
    pages: { signIn: "/sign-in", error: "/sign-in" },
    providers: providersOf(runtime),
    callbacks: {
      // By way of next-auth's own page, which adds the address that was asked for.
      signIn: ({ user }: { user: SignInResult }) =>
        user.refusal ? `${runtime.settings.url}/api/auth/signin?error=${user.refusal}` : true,
      jwt: ({ token, user }) => (user ? { sid: user.id } : token),
    },
    events: {
      async signOut({ token }) {
        if (typeof token?.sid === "string") await signOut(runtime, token.sid);
      },
    },
    logger: {
      // The message alone: the rest can hold tokens.
      error(code, about) {
        const cause = (about instanceof Error ? about : about.error)?.message;
        log.warn({ code, cause }, "next-auth refused a request");
      },
    },
  };
}
