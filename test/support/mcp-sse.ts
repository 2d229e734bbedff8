import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { SSEServerTransport } from "@modelcontextprotocol/sdk/server/sse.js";

/** An MCP server on loopback that speaks only the SSE transport of 2024, at this path. */
export async function startOldServer(place: string) {
  let transport: SSEServerTransport | undefined;
  const http = createServer((request, response) => {
    if (request.url?.startsWith("/messages")) return transport?.handlePostMessage(request, response);
    if (request.method !== "GET" || request.url !== place) return response.writeHead(404).end();
    const server = new McpServer({ name: "old", version: "1" });
    server.registerTool("look", {}, () => ({ content: [] }));
    transport = new SSEServerTransport("/messages", response);
    return server.connect(transport);
  }).listen(0, "127.0.0.1");
  await once(http, "listening");
  return {
    url: `http://127.0.0.1:${(http.address() as AddressInfo).port}${place}`,
    stop: () => http.close().closeAllConnections(),
  };
}
