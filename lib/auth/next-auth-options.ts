import type { NextAuthOptions } from "next-auth";
import CredentialsProvider from "next-auth/providers/credentials";
import { log } from "@/lib/log";
import type { Runtime } from "@/lib/runtime";
import { cookieSecret, usesSecureCookies } from "./person-from-cookies";
import { SIGN_IN_SECONDS, signIn, signOut } from "./sign-in";

export function authOptions(runtime: Runtime): NextAuthOptions {
  return {
    secret: cookieSecret(runtime),
    useSecureCookies: usesSecureCookies(runtime),
    session: { strategy: "jwt", maxAge: SIGN_IN_SECONDS },
    pages: { signIn: "/sign-in", error: "/sign-in" },
    providers: [
      CredentialsProvider({
        credentials: { email: { type: "email" }, password: { type: "password" } },
        async authorize(typed) {
          // next-auth puts a thrown error's message in the URL, so only our own words may be thrown.
          const result = await signIn(runtime, String(typed?.email), String(typed?.password)).catch(
            (error) => {
              log.error({ error }, "sign-in failed");
              throw new Error("Unavailable");
            },
          );
          if (result.outcome === "slowed") throw new Error(`Slowed:${result.seconds}`);
          return result.outcome === "signed_in" ? { ...result.person, sid: result.signInId } : null;
        },
      }),
    ],
    callbacks: {
      jwt: ({ token, user }) => (user && "sid" in user ? { ...token, sid: user.sid } : token),
    },
    events: {
      async signOut({ token }) {
        if (typeof token?.sid === "string") await signOut(runtime, token.sid);
      },
    },
    logger: { error: (code) => log.warn({ code }, "next-auth refused a request") },
  };
}
