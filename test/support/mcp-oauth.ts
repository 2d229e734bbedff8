import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { toNodeHandler } from "@modelcontextprotocol/node";
import { createMcpHandler, Server } from "@modelcontextprotocol/server";
import Provider from "oidc-provider";

async function listen() {
  const http = createServer().listen(0, "127.0.0.1");
  await once(http, "listening");
  return { http, origin: `http://127.0.0.1:${(http.address() as AddressInfo).port}` };
}

export const GIVEN_CLIENT = { clientId: "given", clientSecret: "given-secret" };

/** An MCP server on loopback behind a real authorization server, at which everyone consents at once. */
export async function startProtectedServer() {
  const [issuer, mcp] = [await listen(), await listen()];
  const url = `${mcp.origin}/mcp`;
  const provider = new Provider(issuer.origin, {
    clients: [
      {
        client_id: GIVEN_CLIENT.clientId,
        client_secret: GIVEN_CLIENT.clientSecret,
        application_type: "native",
        grant_types: ["authorization_code", "refresh_token"],
        redirect_uris: ["http://127.0.0.1/callback"],
      },
    ],
    scopes: ["openid", "offline_access", "notes"],
    cookies: { keys: ["a cookie key for tests only"] },
    features: {
      devInteractions: { enabled: false },
      registration: { enabled: true },
      resourceIndicators: { getResourceServerInfo: (_context, audience) => ({ scope: "notes", audience }) },
    },
    pkce: { required: () => true },
    rotateRefreshToken: true,
    ttl: { AccessToken: 600, Grant: 600, Interaction: 600, RefreshToken: 600, Session: 600 },
    findAccount: (_context, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
  });
  const seen = { grants: [] as string[], tokens: [] as string[], issuerHeaders: new Set<string>() };
  provider.on("grant.success", (context) => seen.grants.push(context.oidc.params.grant_type));
  const serve = provider.callback();
  issuer.http.on("request", async (request, response) => {
    for (const name of Object.keys(request.headers)) seen.issuerHeaders.add(name);
    if (!request.url?.startsWith("/interaction/")) return serve(request, response);
    const { params } = await provider.interactionDetails(request, response);
    const grant = new provider.Grant({ accountId: "lee", clientId: params.client_id });
    grant.addOIDCScope("offline_access notes");
    grant.addResourceScope(url, "notes");
    const result = { login: { accountId: "lee" }, consent: { grantId: await grant.save() } };
    await provider.interactionFinished(request, response, result);
  });

  const handle = toNodeHandler(
    createMcpHandler(() => {
      const server = new Server({ name: "notes", version: "1" }, { capabilities: { tools: {} } });
      const tools = ["read_note", "wipe"].map((name) => ({ name, inputSchema: { type: "object" as const } }));
      server.setRequestHandler("tools/list", () => ({ tools }));
      return server;
    }),
  );
  mcp.http.on("request", async (request, response) => {
    if (request.url === "/about") {
      response.setHeader("content-type", "application/json");
      return response.end(JSON.stringify({ resource: url, authorization_servers: [issuer.origin] }));
    }
    const token = request.headers.authorization?.slice("Bearer ".length);
    if (token) seen.tokens.push(token);
    if ((await provider.AccessToken.find(token))?.aud === url) return handle(request, response);
    const challenge = `Bearer resource_metadata="${mcp.origin}/about", scope="notes"`;
    response.writeHead(401, { "www-authenticate": challenge }).end();
  });

  const newest = () => provider.AccessToken.find(seen.tokens.at(-1));
  return {
    url,
    seen,
    expire: async () => (await newest()).destroy(),
    revoke: async () => {
      const token = await newest();
      await Promise.all([token.destroy(), (await provider.Grant.find(token.grantId)).destroy()]);
    },
    stop: () => [issuer, mcp].map(({ http }) => http.close().closeAllConnections()),
  };
}

/** Follows redirects with cookies, as a browser does. */
export async function browse(address: string) {
  const cookies = new Map<string, string>();
  for (let url = new URL(address); ;) {
    const response = await fetch(url, {
      redirect: "manual",
      headers: { cookie: [...cookies.values()].join("; ") },
    });
    for (const [pair = ""] of response.headers.getSetCookie().map((line) => line.split(";")))
      cookies.set(pair.replace(/=.*/, ""), pair);
    const next = response.headers.get("location");
    if (!next) return response.text();
    url = new URL(next, url);
  }
}
