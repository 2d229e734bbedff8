import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { expect, onTestFinished, test } from "vitest";
import { ServerClient } from "./server-client";

test("only a lost session counts as forgotten, and a retired client finishes its calls", async () => {
  const [arrived, released] = [Promise.withResolvers<void>(), Promise.withResolvers<void>()];
  let isRestarted = false;
  const server = createServer(async (request, response) => {
    if (request.method !== "POST") return response.writeHead(405).end();
    const { id, method, params } = (await json(request)) as {
      id?: number;
      method: string;
      params?: { name?: string };
    };
    if (id === undefined) return response.writeHead(202).end();
    if (isRestarted || params?.name === "bad") return response.writeHead(400).end();
    if (params?.name === "slow") {
      arrived.resolve();
      await released.promise;
    }
    const greeting = {
      protocolVersion: "2025-06-18",
      capabilities: { tools: {} },
      serverInfo: { name: "a", version: "1" },
    };
    response.writeHead(200, { "content-type": "application/json", "mcp-session-id": "one" });
    return response.end(
      JSON.stringify({ jsonrpc: "2.0", id, result: method === "initialize" ? greeting : { content: [] } }),
    );
  }).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");
  const { port } = server.address() as { port: number };
  const client = new ServerClient({ versionNegotiation: { mode: "legacy" } });
  await client.connect(new StreamableHTTPClientTransport(new URL(`http://127.0.0.1:${port}`)));
  const call = (name: string) => client.send({ method: "tools/call", params: { name } });

  const slow = call("slow");
  await arrived.promise;
  expect(await call("bad").catch((error) => client.isForgotten(error))).toBe(false);
  isRestarted = true;
  expect(await call("good").catch((error) => client.isForgotten(error))).toBe(true);
  client.retire();
  released.resolve();
  expect(await slow).toEqual({ content: [] });
  await expect.poll(() => client.transport).toBeUndefined();
});
