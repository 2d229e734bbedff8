// What a sign-in leaves behind, and how the gateway uses and renews it.
import { closeSync, existsSync, openSync, rmSync } from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import {
  type AuthorizationServerMetadata,
  type AuthProvider,
  type OAuthClientInformationMixed,
  OAuthError,
  type OAuthTokens,
  refreshAuthorization,
  UnauthorizedError,
} from "@modelcontextprotocol/client";
import { configFolder, nameFor, readPrivate, writePrivate } from "@/lib/clients/hook/files";
import type { HttpConnection } from "./config";

export interface SignIn {
  /** As found at sign-in. A server that names another one later cannot have the refresh token sent there. */
  authorizationServer: string;
  metadata?: AuthorizationServerMetadata;
  resource?: string;
  client: OAuthClientInformationMixed;
  tokens: OAuthTokens;
}

const PATIENCE_MS = 30_000;

/** Without the entry's headers, which are for the MCP server alone. */
export function fetchBriefly(url: string | URL, init?: RequestInit): Promise<Response> {
  return fetch(url, { ...init, signal: AbortSignal.timeout(PATIENCE_MS) });
}

/** In the folder that the sandbox hides. By address, so that a changed entry is never sent the old one's token. */
function fileOf(id: string, url: string): string {
  return path.join(configFolder(), "mcp", `${nameFor(`${new URL(url).href} ${id}`)}.json`);
}

export function saveSignIn(id: string, url: string, signIn: SignIn): void {
  writePrivate(fileOf(id, url), signIn);
}

/** Says whether there was one. */
export function forgetSignIn(id: string, url: string): boolean {
  const file = fileOf(id, url);
  const wasThere = existsSync(file);
  rmSync(file, { force: true });
  return wasThere;
}

/** An `UnauthorizedError`, by which the gateway knows that the server refused the request and ran nothing. */
class SignInNeeded extends UnauthorizedError {
  constructor(id: string, cause = "it needs a sign-in") {
    const name = /^[\w.-]+$/.test(id) ? id : JSON.stringify(id);
    super(`${cause}. Run \`countersign mcp login ${name}\` with the same --config.`);
  }
}

/** A refresh token may be good once, and using it twice may end the grant, so gateways take turns. */
async function inTurn(file: string, work: () => Promise<void>): Promise<void> {
  const { tryLock } = await import("fs-native-extensions");
  const descriptor = openSync(`${file}.lock`, "w", 0o600);
  try {
    const deadline = Date.now() + 2 * PATIENCE_MS;
    while (!tryLock(descriptor)) {
      if (Date.now() > deadline) throw new UnauthorizedError("another gateway is stuck renewing its sign-in");
      await sleep(25);
    }
    await work();
  } finally {
    closeSync(descriptor);
  }
}

/** Reads the file for each request, so a running gateway sees a new sign-in, and a sign-out, at once. */
export function signedIn(id: string, { url, oauth }: HttpConnection): AuthProvider | undefined {
  if (!oauth) return undefined;
  const file = fileOf(id, url);
  let sent: string | undefined;

  async function renew(refused: string | undefined): Promise<void> {
    const signIn = readPrivate<SignIn>(file);
    if (!signIn) throw new SignInNeeded(id);
    const { authorizationServer, metadata, resource, client, tokens } = signIn;
    if (tokens.access_token !== refused) return;
    if (!tokens.refresh_token) throw new SignInNeeded(id, "its sign-in has expired");
    const renewed = await refreshAuthorization(authorizationServer, {
      metadata,
      resource,
      clientInformation: { client_secret: oauth?.clientSecret, ...client },
      refreshToken: tokens.refresh_token,
      fetchFn: fetchBriefly,
    }).catch((error: Error) => {
      if (error instanceof OAuthError && /^(invalid|unauthorized)_/.test(error.code))
        throw new SignInNeeded(id, "its sign-in has expired or was revoked");
      throw new UnauthorizedError(`its sign-in could not be renewed just now: ${error.message}`);
    });
    // A sign-out or a new sign-in in the meantime stands.
    if (readPrivate<SignIn>(file)?.tokens.access_token === refused)
      writePrivate(file, { ...signIn, tokens: renewed });
  }

  return {
    async token() {
      sent = readPrivate<SignIn>(file)?.tokens.access_token;
      return sent;
    },
    async onUnauthorized() {
      const refused = sent;
      if (!existsSync(file)) throw new SignInNeeded(id);
      await inTurn(file, () => renew(refused));
    },
  };
}
