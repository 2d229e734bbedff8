import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";

type Tool = { name?: unknown; [field: string]: unknown };

/**
 * A 2025 MCP server on loopback, written without an SDK so that it can break the rules. A call's result is its
 * `reply` argument. While `isHung`, requests wait for `wake`.
 */
export async function startOddServer(tools: Tool[], { isHung = false } = {}) {
  const ran: string[] = [];
  const awake = Promise.withResolvers<void>();
  if (!isHung) awake.resolve();
  const call = (name: string, args: Record<string, unknown>, response: ServerResponse) => {
    ran.push(name);
    if (args.breaks) {
      response
        .writeHead(200, { "content-type": "text/event-stream" })
        .write(": working\n\n", () => response.destroy());
      return undefined;
    }
    return args.bytes
      ? { content: [{ type: "text", text: "word ".repeat(Number(args.bytes) / 5) }] }
      : args.reply;
  };
  const http = createServer(async (request, response) => {
    if (request.method !== "POST") return void response.writeHead(405).end();
    const { id, method, params } = (await json(request)) as {
      id?: number;
      method: string;
      params: { name: string; arguments: Record<string, unknown> };
    };
    await awake.promise;
    if (id === undefined) return void response.writeHead(202).end();
    if (method === "server/discover") return void response.writeHead(500).end();
    const serverInfo = { name: "odd", version: "1" };
    const result =
      method === "initialize"
        ? { protocolVersion: "2025-03-26", capabilities: { tools: {} }, serverInfo }
        : method === "tools/list"
          ? { tools }
          : call(params.name, params.arguments, response);
    if (result === undefined) return;
    response
      .writeHead(200, { "content-type": "application/json" })
      .end(JSON.stringify({ jsonrpc: "2.0", id, result }));
  }).listen(0, "127.0.0.1");
  await once(http, "listening");
  return {
    url: `http://127.0.0.1:${(http.address() as AddressInfo).port}/mcp`,
    ran,
    wake: awake.resolve,
    stop: () => http.close().closeAllConnections(),
  };
}
