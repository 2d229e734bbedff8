import { once } from "node:events";
import { createServer } from "node:http";
import Provider from "oidc-provider";

/** A real provider on loopback. Its login step signs in whoever `arriveAs` last named; the ID token has only `inIdToken`. */
export async function startProvider(appUrl) {
  const http = createServer().listen(0, "127.0.0.1");
  await once(http, "listening");
  const issuer = `http://127.0.0.1:${http.address().port}`;
  const client = { client_id: "countersign", client_secret: "a secret for tests only" };
  let claims = {};
  const provider = new Provider(issuer, {
    clients: [{ ...client, redirect_uris: [`${appUrl}/api/auth/callback/oidc`] }],
    claims: { email: ["email", "email_verified", "xms_edov", "hd"], profile: ["name"] },
    conformIdTokenClaims: false,
    cookies: { keys: ["a cookie key for tests only"] },
    features: { devInteractions: { enabled: false } },
    pkce: { required: () => true },
    findAccount: (_context, accountId) => ({
      accountId,
      claims: (use) => (use === "id_token" ? { sub: claims.sub, ...claims.inIdToken } : claims),
    }),
  });
  const serve = provider.callback();
  http.on("request", async (request, response) => {
    if (!request.url.startsWith("/interaction/")) return serve(request, response);
    const grant = new provider.Grant({ accountId: claims.sub, clientId: client.client_id });
    grant.addOIDCScope("openid email profile");
    const result = { login: { accountId: claims.sub }, consent: { grantId: await grant.save() } };
    await provider.interactionFinished(request, response, result);
  });
  return {
    env: {
      COUNTERSIGN_OIDC_ISSUER: issuer,
      COUNTERSIGN_OIDC_CLIENT_ID: client.client_id,
      COUNTERSIGN_OIDC_CLIENT_SECRET: client.client_secret,
    },
    arriveAs(next) {
      claims = next;
    },
    stop: () => http.close().closeAllConnections(),
  };
}
