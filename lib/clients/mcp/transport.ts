import {
  SSEClientTransport,
  StreamableHTTPClientTransport,
  type Transport,
} from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import type { ServerConfig } from "./config";
import { patientFetch } from "./patient-fetch";
import { sandboxed } from "./sandboxed";

/** A new way to the server. `principal` is the user for whom it connects. */
export function transportFor({ connection }: ServerConfig, principal?: string): Transport {
  // The child gets its `env` and the SDK's short list of harmless variables, and nothing else of ours.
  if ("command" in connection) {
    return new StdioClientTransport(connection.sandbox ? sandboxed(connection, principal) : connection);
  }
  const Http = connection.sse ? SSEClientTransport : StreamableHTTPClientTransport;
  return new Http(new URL(connection.url), {
    requestInit: { headers: connection.headers },
    fetch: patientFetch,
  });
}
