import type { User } from "next-auth";
import CredentialsProvider from "next-auth/providers/credentials";
import type { Provider } from "next-auth/providers/index";
import type { OAuthConfig } from "next-auth/providers/oauth";
import { type OidcSettings, withoutEndSlash } from "@/lib/server/config/oidc-settings";
import { log } from "@/lib/server/log";
import type { Runtime } from "@/lib/server/store/runtime";
import { type Claims, settlesAddress } from "./claims";
import { signInWithPasskey } from "./passkey-sign-in";
import { signInWithRecoveryLink } from "./recovery";
import { signIn } from "./sign-in";
import { signInWithClaims } from "./single-sign-on";

/** What a provider hands to next-auth's callbacks. Its `id` is the sign-in's. */
export interface SignInResult extends User {
  refusal?: string;
}

/** next-auth puts a thrown error's message in the URL, so only our own words may be thrown. */
function unavailable(error: unknown): never {
  log.error({ error }, "sign-in failed");
  throw new Error("Unavailable");
}

function passwordProvider(runtime: Runtime): Provider {
  return CredentialsProvider({
    credentials: { email: { type: "email" }, password: { type: "password" } },
    async authorize(typed) {
      const result = await signIn(runtime, String(typed?.email), String(typed?.password)).catch(unavailable);
      if (result.outcome === "slowed") throw new Error(`Slowed:${result.seconds}`);
      return result.outcome === "signed_in" ? { id: result.signInId } : null;
    },
  });
}

function passkeyProvider(runtime: Runtime): Provider {
  return CredentialsProvider({
    id: "passkey",
    credentials: { assertion: {} },
    async authorize(typed) {
      const result = await signInWithPasskey(runtime, String(typed?.assertion)).catch(unavailable);
      if ("refusal" in result) throw new Error(result.refusal);
      return { id: result.signInId };
    },
  });
}

function recoveryProvider(runtime: Runtime): Provider {
  return CredentialsProvider({
    id: "recovery",
    credentials: { token: { type: "password" } },
    async authorize(typed) {
      const id = await signInWithRecoveryLink(runtime, String(typed?.token)).catch(unavailable);
      if (!id) throw new Error("LinkSpent");
      return { id };
    },
  });
}

function oidcProvider(runtime: Runtime, oidc: OidcSettings): OAuthConfig<Claims> {
  return {
    id: "oidc",
    type: "oauth",
    name: oidc.name,
    wellKnown: `${oidc.issuer}/.well-known/openid-configuration`,
    clientId: oidc.clientId,
    clientSecret: oidc.clientSecret,
    authorization: { params: { scope: "openid email profile" } },
    idToken: true,
    checks: ["pkce", "state", "nonce"],
    userinfo: {
      async request({ client, tokens }) {
        const tokenSet = tokens as Exclude<Parameters<typeof client.userinfo>[0], string>;
        const claims = tokenSet.claims();
        if (withoutEndSlash(claims.iss) !== oidc.issuer) {
          throw new Error(`The provider calls itself ${claims.iss}, which is not COUNTERSIGN_OIDC_ISSUER`);
        }
        // Never merged: an address and its flag must come from one place. The client checks that `sub` is the same.
        const isLastWord = settlesAddress(claims) || !client.issuer.metadata.userinfo_endpoint;
        return isLastWord ? claims : client.userinfo(tokenSet);
      },
    },
    async profile(claims): Promise<SignInResult> {
      const result = await signInWithClaims(runtime, oidc, claims).catch((error: unknown) => {
        log.error({ error }, "single sign-on failed");
        return { refusal: "Unavailable" };
      });
      return "refusal" in result ? { id: "nobody", refusal: result.refusal } : { id: result.signInId };
    },
  };
}

export function providersOf(runtime: Runtime): Provider[] {
  const { passwords, oidc } = runtime.settings;
  return [
    ...(passwords ? [passwordProvider(runtime), passkeyProvider(runtime)] : [recoveryProvider(runtime)]),
    ...(oidc ? [oidcProvider(runtime, oidc)] : []),
  ];
}
