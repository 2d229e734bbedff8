// The authorization code flow. The official client does discovery, registration, PKCE and the exchange.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import {
  auth,
  extractWWWAuthenticateParams,
  type OAuthClientProvider,
  type OAuthDiscoveryState,
} from "@modelcontextprotocol/client";
import type { HttpConnection } from "./config";
import { fetchBriefly, type SignIn } from "./sign-ins";

const LOOPBACK = ["localhost", "127.0.0.1", "[::1]"];
const PATIENCE_MINUTES = 10;

function mustBePrivate(url: URL, what: string): void {
  if (url.protocol === "https:" || (url.protocol === "http:" && LOOPBACK.includes(url.hostname))) return;
  throw new Error(`${what} is neither https nor on this machine, so others could read the sign-in`);
}

/** The server's refusal says where to sign in, and for which scope. */
async function challengeOf({
  url,
  headers,
  sse,
}: HttpConnection): Promise<{ resourceMetadataUrl?: URL; scope?: string }> {
  const response = await fetchBriefly(url, {
    headers: {
      ...headers,
      accept: "application/json, text/event-stream",
      "content-type": "application/json",
    },
    redirect: "manual",
    ...(!sse && { method: "POST", body: JSON.stringify({ jsonrpc: "2.0", id: 0, method: "ping" }) }),
  });
  await response.body?.cancel();
  return extractWWWAuthenticateParams(response);
}

/** The query with which the browser comes back. A request without this sign-in's `state` changes nothing. */
function returned(listener: Server, state: string): Promise<URLSearchParams> {
  return new Promise((resolve, reject) => {
    const giveUp = (): void => reject(new Error(`nobody signed in within ${PATIENCE_MINUTES} minutes`));
    setTimeout(giveUp, PATIENCE_MINUTES * 60_000).unref();
    listener.on("request", (request, response) => {
      const query = URL.parse(request.url ?? "", "http://localhost")?.searchParams;
      response.setHeader("content-type", "text/plain; charset=utf-8");
      if (query?.get("state") !== state)
        return void response.writeHead(400).end("This is not the sign-in that Countersign is waiting for.");
      response.end("You can close this page. The terminal says how the sign-in went.", () => resolve(query));
    });
  });
}

/** `show` gets the address that the person must open. */
export async function signIn(connection: HttpConnection, show: (url: URL) => void): Promise<SignIn> {
  const { clientId, clientSecret, scope, redirectUri } = connection.oauth ?? {};
  mustBePrivate(new URL(connection.url), "its address");
  const redirect = URL.parse(redirectUri ?? "http://127.0.0.1/callback");
  if (redirect?.protocol !== "http:" || !LOOPBACK.includes(redirect.hostname))
    throw new Error('"redirectUri" must start with http://localhost or http://127.0.0.1');
  const listener = createServer().listen(
    Number(redirect.port),
    redirect.hostname === "[::1]" ? "::1" : "127.0.0.1",
  );
  try {
    await once(listener, "listening");
    redirect.port = String((listener.address() as AddressInfo).port);
    const state = randomUUID();
    const answer = returned(listener, state);
    const got: Partial<SignIn> & { verifier?: string; discovery?: OAuthDiscoveryState } = {
      client: clientId ? { client_id: clientId, client_secret: clientSecret } : undefined,
    };
    const provider: OAuthClientProvider = {
      redirectUrl: redirect.href,
      clientMetadata: {
        client_name: "Countersign",
        redirect_uris: [redirect.href],
        grant_types: ["authorization_code", "refresh_token"],
        response_types: ["code"],
        token_endpoint_auth_method: "none",
      },
      state: () => state,
      clientInformation: (context) => got.client && { issuer: context?.issuer, ...got.client },
      saveClientInformation: (client) => void Object.assign(got, { client }),
      tokens: () => undefined,
      saveTokens: (tokens) => void Object.assign(got, { tokens }),
      codeVerifier: () => got.verifier ?? "",
      saveCodeVerifier: (verifier) => void Object.assign(got, { verifier }),
      discoveryState: () => got.discovery,
      saveDiscoveryState: (discovery) => void Object.assign(got, { discovery }),
      saveResourceUrl: (resource) => void Object.assign(got, { resource }),
      redirectToAuthorization(url) {
        mustBePrivate(url, "its sign-in page");
        show(url);
      },
    };
    const challenge = await challengeOf(connection);
    const options = {
      serverUrl: connection.url,
      resourceMetadataUrl: challenge.resourceMetadataUrl,
      scope: scope ?? challenge.scope,
      fetchFn: fetchBriefly,
    };
    await auth(provider, options).catch((error: Error) => {
      if (got.client || !got.discovery) throw error;
      if (!got.discovery.authorizationServerMetadata) throw new Error("it offers no OAuth sign-in");
      const advice = 'Register one there, and give its "clientId" and "redirectUri" under "oauth"';
      throw new Error(`no client could be registered (${error.message}). ${advice}`);
    });
    const query = await answer;
    const authorizationCode = query.get("code");
    if (!authorizationCode)
      throw new Error(
        `it was refused: ${query.get("error_description") ?? query.get("error") ?? "no code came"}`,
      );
    await auth(provider, { ...options, authorizationCode, iss: query.get("iss") ?? undefined });
    const { client, tokens, discovery, resource } = got;
    if (!client || !tokens || !discovery) throw new Error("no token came");
    return {
      authorizationServer: discovery.authorizationServerUrl,
      metadata: discovery.authorizationServerMetadata,
      resource,
      // A given secret stays where the list keeps it, and can be changed there.
      client: clientId ? { client_id: clientId } : client,
      tokens,
    };
  } finally {
    listener.close().closeAllConnections();
  }
}
