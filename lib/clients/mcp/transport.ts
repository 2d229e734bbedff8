import {
  SSEClientTransport,
  StreamableHTTPClientTransport,
  type Transport,
} from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import type { ServerConfig } from "./config";
import { exactChild, exactFetch } from "./exact-transports";
import { patientFetch } from "./patient-fetch";
import { sandboxed } from "./sandboxed";
import { signedIn } from "./sign-ins";

/** A longer one ends the connection, although its tool has run. */
const LONGEST_MESSAGE = 256 * 1024 * 1024;

/** A new way to the server. `principal` is the user for whom it connects. */
export function transportFor({ id, connection }: ServerConfig, principal?: string): Transport {
  // The child gets its `env` and the SDK's short list of harmless variables, and nothing else of ours.
  if ("command" in connection) {
    return exactChild(
      new StdioClientTransport({
        ...(connection.sandbox ? sandboxed(connection, principal) : connection),
        maxBufferSize: LONGEST_MESSAGE,
      }),
    );
  }
  const Http = connection.sse ? SSEClientTransport : StreamableHTTPClientTransport;
  return new Http(new URL(connection.url), {
    requestInit: { headers: connection.headers },
    fetch: exactFetch(patientFetch),
    authProvider: signedIn(id, connection),
  });
}

/** The same server by the other HTTP transport, if its entry names none and the error says that the guess was wrong. */
export function otherGuess(
  config: ServerConfig,
  error: { status?: unknown; code?: unknown },
): ServerConfig | undefined {
  const { connection } = config;
  const isRefused = [400, 404, 405, 406].includes(Number(error.status ?? error.code));
  if (!isRefused || !("url" in connection) || !connection.isGuess) return undefined;
  return { ...config, connection: { ...connection, sse: !connection.sse, isGuess: false } };
}
